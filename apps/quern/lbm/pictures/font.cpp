#include "font.hpp"

#include <charconv>
#include <map>
#include <numbers>

namespace quern::command::picture {
namespace {

constexpr double capital_height = 14;
constexpr double letter_gap = 3.2;

/// A line is a character and its path, upwards from the base line, where capitals reach 14 and
/// small letters 10. The pen moves on to a point "x,y", or along an arc "x,y,rx,ry,from,to" about a
/// centre, in degrees. "|" lifts it.
constexpr std::string_view glyph_paths = R"font(A 0,0 5.5,14 11,0 | 1.8,4.4 9.2,4.4
B 0,7.4 5,10.7,3.6,3.3,-90,90 0,14 0,0 5.4,3.7,3.9,3.7,-90,90 0,7.4
C 6.2,7,6.2,7.1,42,318
D 0,0 0,14 4,7,6.4,7,90,-90 0,0
E 8.5,14 0,14 0,0 8.5,0 | 0,7.3 7.8,7.3
F 8,14 0,14 0,0 | 0,7.2 7.2,7.2
G 6.2,7,6.2,7.1,42,322 11.1,6.6 6.6,6.6
H 0,0 0,14 | 10,0 10,14 | 0,7.3 10,7.3
I 0,0 0,14
J 6,14 3,3.2,3,3.3,0,-170
K 0,0 0,14 | 9,14 0,5 | 3.2,8.2 9.4,0
L 0,14 0,0 8,0
M 0,0 0,14 6.2,1 12.4,14 12.4,0
N 0,0 0,14 10,0 10,14
O 6.2,7,6.2,7.1,0,360
P 0,0 0,14 5,10,4,4,90,-90 0,6
Q 6.2,7,6.2,7.1,0,360 | 7.6,3 12.2,-1.4
R 0,0 0,14 5,10.2,4,3.8,90,-90 0,6.4 | 5,6.4 9.4,0
S 4.6,10.6,4.2,3.5,25,250 4.6,3.5,4.7,3.6,72,-165
T 0,14 10.4,14 | 5.2,14 5.2,0
U 0,14 5,4.6,5,4.7,180,360 10,14
V 0,14 5.4,0 10.8,14
W 0,14 3.7,0 7.8,13.5 11.9,0 15.6,14
X 0,0 10,14 | 0,14 10,0
Y 0,14 5.2,6.2 10.4,14 | 5.2,6.2 5.2,0
Z 0.4,14 9.6,14 0,0 10,0
a 3.9,7.2,3.5,2.9,155,0 7.4,0 | 7.4,5.6 3.3,2.6,3.3,2.7,90,295 7.4,2.2
b 0,14.5 0,0 | 4,5,4,5.1,0,360
c 4.3,5,4.3,5.1,42,318
d 8,14.5 8,0 | 4,5,4,5.1,0,360
e 0,5.2 4.1,5,4.1,5.1,2,322
f 4.6,12,2.6,2.5,75,180 2,0 | 0,10 5,10
g 4,5.2,4,4.9,0,360 | 8,10 4.1,-0.4,3.9,3.7,0,-150
h 0,14.5 0,0 | 3.8,6.4,3.8,3.7,180,0 7.6,0
i 0.3,10 0.3,0 | 0.3,13.9,0.3,0.3,0,360
j 2.4,10 0.2,-1.8,2.2,2.3,0,-95 | 2.4,13.9,0.3,0.3,0,360
k 0,14.5 0,0 | 6.8,10 0,3.8 | 2.6,6.1 7.2,0
l 0.2,14.5 0.2,0
m 0,10 0,0 | 3.2,6.8,3.2,3.3,180,0 6.4,0 | 9.6,6.8,3.2,3.3,180,0 12.8,0
n 0,10 0,0 | 3.8,6.4,3.8,3.7,180,0 7.6,0
o 4.3,5,4.3,5.1,0,360
p 0,10 0,-4 | 4,5,4,5.1,0,360
q 8,10 8,-4 | 4,5,4,5.1,0,360
r 0,10 0,0 | 4,6,4,4.1,180,80
s 3.6,7.6,3.3,2.5,25,250 3.6,2.5,3.6,2.6,72,-162
t 1.8,13 4,2.2,2.2,2.3,180,295 | 0,10 5,10
u 0,10 3.8,3.6,3.8,3.7,180,360 | 7.6,10 7.6,0
v 0,10 4,0 8,10
w 0,10 3,0 6.2,9.6 9.4,0 12.4,10
x 0,0 7.6,10 | 0,10 7.6,0
y 0,10 4.1,0 | 8,10 3.1,-2.8 2.2,-3.8 0.8,-4
z 0.3,10 7.2,10 0,0 7.4,0
0 4.2,8.6,4.2,5.5,0,180 4.2,5.4,4.2,5.5,180,360 8.4,8.6
1 0.6,11.4 4.2,14 4.2,0 | 0.6,0 7.6,0
2 4.1,10.3,3.9,3.8,165,-40 0,0 8.3,0
3 4,10.7,3.7,3.4,155,-90 3,7.3 4,3.6,4.2,3.7,90,-160
4 6.6,0 6.6,14 0,3.9 9,3.9
5 7.4,14 1.2,14 3.9,4.4,4.3,4.5,138,-152
6 5,7,5,7.1,58,195 | 4.3,4.3,4.1,4.4,0,360
7 0,14 8.4,14 2.8,0
8 4.2,10.8,3.6,3.3,0,360 | 4.2,3.7,4.2,3.8,0,360
9 3.4,7,5,7.1,238,375 | 4.1,9.7,4.1,4.4,0,360
! 0.4,14 0.4,4.4 | 0.4,0.4,0.4,0.4,0,360
" 0,14 0,10 | 3.2,14 3.2,10
# 1.6,0 4.4,14 | 5.6,0 8.4,14 | 0,4.4 9.4,4.4 | 0.6,9.6 10,9.6
$ 4,10,3.7,3,25,250 4,4,4,3,72,-165 | 4,15 4,-1.5
% 2.4,10.8,2.4,3.2,0,360 | 10.6,3.2,2.4,3.2,0,360 | 2.6,0 10.4,14
& 10.6,0 4.4,11.3,2.7,2.8,220,-50 4,3.5,4,3.6,130,315 9.8,6.4
' 0,14 0,10
( 6,5.6,6,11,124,236
) -3.3,5.6,6,11,56,-56
* 3,14 3,8 | 0.3,12.6 5.7,9.4 | 0.3,9.4 5.7,12.6
+ 0,6 9,6 | 4.5,1.5 4.5,10.5
, 1,0.9 1,-0.4 0,-2.6
- 0,5.6 5,5.6
. 0.4,0.4,0.4,0.4,0,360
/ 0,-1.5 5.4,14.5
: 0.4,0.4,0.4,0.4,0,360 | 0.4,9,0.4,0.4,0,360
; 1,0.9 1,-0.4 0,-2.6 | 1,9,0.4,0.4,0,360
< 8.6,10.4 0,6 8.6,1.6
= 0,8.2 9,8.2 | 0,3.8 9,3.8
> 0,10.4 8.6,6 0,1.6
? 3.6,10.8,3.6,3.3,165,-55 3.6,6.2 3.6,4.4 | 3.6,0.4,0.4,0.4,0,360
@ 6.6,5.6,2.8,3.4,0,360 | 9.4,9 11.6,4.8,2.2,2.8,180,360 7,5.6,7,7.6,0,300
[ 3,14.6 0,14.6 0,-3.4 3,-3.4
\ 0,14.5 5.4,-1.5
] 0,14.6 3,14.6 3,-3.4 0,-3.4
^ 0,8.6 3.8,14 7.6,8.6
_ 0,-2.6 8,-2.6
` 0,14.6 2.4,12
{ 4.4,12.4,2.2,2.2,90,180 2.2,7.4 0,5.6 2.2,3.8 4.4,-1.2,2.2,2.2,180,270
| 0,14.6 0,-3.4
} 0,12.4,2.2,2.2,90,0 2.2,7.4 4.4,5.6 2.2,3.8 0,-1.2,2.2,2.2,0,-90
~ 2.2,5.4,2.3,1.8,170,20 6.6,6.6,2.3,1.8,200,350
× 0,2.2 7.6,9.8 | 0,9.8 7.6,2.2
− 0,6 8,6
– 0,5.6 9,5.6
° 2.4,11.6,2.4,2.4,0,360
µ 0,-4 0,10 3.8,3.6,3.8,3.7,180,360 | 7.6,10 7.6,0
² 2.4,12.6,2.2,2.1,165,-40 0,7 4.8,7
³ 2.3,12.9,2.1,1.8,155,-90 2.3,9,2.3,2.1,90,-160
ß 0,0 3.4,11.2,3.4,3.3,180,-90 3.6,4,4.2,4,90,-105
… 0.4,0.4,0.4,0.4,0,360 | 4.6,0.4,0.4,0.4,0,360 | 8.8,0.4,0.4,0.4,0,360
□ 0,0 0,12 7,12 7,0 0,0
)font";

/// For U+00C0 to U+00FF.
constexpr std::string_view unaccented_letters =
    "AAAAAAACEEEEIIIIDNOOOOOxOUUUUYPsaaaaaaaceeeeiiiidnooooo/ouuuuypy";

struct Glyph {
    std::vector<Stroke> strokes{{}};
    double width = 0;

    void move_to(double x, double y) {
        strokes.back().emplace_back(x, -y);
        width = std::max(width, x);
    }

    void follow(std::string_view word) {
        std::array<double, 6> numbers{};
        std::size_t count = 0;
        for (const char* at = word.begin(); at < word.end(); ++at)
            at = std::from_chars(at, word.end(), numbers.at(count++)).ptr;
        const auto [x, y, across, up, from, to] = numbers;
        if (count == 2) return move_to(x, y);
        const int steps = static_cast<int>(std::abs(to - from) / 15) + 1;
        for (int i = 0; i <= steps; ++i) {
            const double angle = (from + (to - from) * i / steps) * std::numbers::pi / 180;
            move_to(x + across * std::cos(angle), y + up * std::sin(angle));
        }
    }
};

std::string_view take_until(std::string_view& text, char end) {
    const auto part = text.substr(0, text.find(end));
    text.remove_prefix(std::min(part.size() + 1, text.size()));
    return part;
}

/// A byte and those that continue it in UTF-8.
std::string_view take_character(std::string_view& text) {
    std::size_t size = 1;
    while (size < text.size() && (static_cast<unsigned char>(text[size]) & 0xC0U) == 0x80) ++size;
    return std::exchange(text, text.substr(size)).substr(0, size);
}

std::map<std::string_view, Glyph> parsed_glyphs() {
    std::map<std::string_view, Glyph> glyphs{{" ", {{}, 2.6}}};
    for (auto lines = glyph_paths; !lines.empty();) {
        auto line = take_until(lines, '\n');
        auto& glyph = glyphs[take_until(line, ' ')];
        while (!line.empty()) {
            if (const auto word = take_until(line, ' '); word == "|")
                glyph.strokes.emplace_back();
            else
                glyph.follow(word);
        }
    }
    return glyphs;
}

const Glyph& glyph_of(std::string_view character) {
    static const auto glyphs = parsed_glyphs();
    if (const auto found = glyphs.find(character); found != glyphs.end()) return found->second;
    if (character.size() != 2 || character[0] != '\xC3') return glyphs.at("□");
    return glyphs.at(unaccented_letters.substr(static_cast<unsigned char>(character[1]) - 0x80, 1));
}

} // namespace

double text_width(std::string_view text, double size) {
    double width = 0;
    while (!text.empty()) width += glyph_of(take_character(text)).width + letter_gap;
    return std::max(width - letter_gap, 0.0) * size / capital_height;
}

std::string shortened(std::string_view text, double size, double width) {
    if (text_width(text, size) <= width) return std::string(text);
    std::string kept;
    while (!text.empty()) {
        const auto longer = kept + std::string(take_character(text));
        if (text_width(longer + "…", size) > width) break;
        kept = longer;
    }
    return kept + "…";
}

void draw_text(Canvas& canvas, Point place, std::string_view text, const Lettering& style) {
    const Point forwards = style.runs_upwards ? Point(0, -1) : Point(1, 0);
    const Point unit = forwards * (style.size / capital_height);
    // Lines through the pixels' centres are the sharpest.
    place = pixel_centre(int(std::lround(place.real())), int(std::lround(place.imag())) - 1);
    place -= forwards * std::round(text_width(text, style.size) * int(style.anchor) / 2);
    std::vector<Stroke> strokes;
    while (!text.empty()) {
        const auto& glyph = glyph_of(take_character(text));
        for (const auto& stroke : glyph.strokes)
            for (auto& point : strokes.emplace_back(stroke)) point = place + point * unit;
        place += (glyph.width + letter_gap) * unit;
    }
    const double width = 0.125 * style.size;
    if (style.has_halo) canvas.draw(strokes, {paper, width + 3, 0.85});
    canvas.draw(strokes, {style.colour, width});
}

} // namespace quern::command::picture
