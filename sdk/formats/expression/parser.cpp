#include <quern/formats/expression.hpp>

#include <algorithm>
#include <span>

namespace quern::formats::expression {
namespace {

/// Python's own limit on brackets.
constexpr int most_depth = 200;

struct Level {
    Node::Kind kind;
    std::array<std::string_view, 6> symbols;
};

/// From the loosest binding to the tightest. `**` follows, and binds to the right.
constexpr std::array<Level, 11> levels{{
    {Node::Kind::logic, {"or"}},
    {Node::Kind::logic, {"and"}},
    {Node::Kind::unary, {"not"}},
    {Node::Kind::comparison, {"<", "<=", ">", ">=", "==", "!="}},
    {Node::Kind::arithmetic, {"|"}},
    {Node::Kind::arithmetic, {"^"}},
    {Node::Kind::arithmetic, {"&"}},
    {Node::Kind::arithmetic, {"<<", ">>"}},
    {Node::Kind::arithmetic, {"+", "-"}},
    {Node::Kind::arithmetic, {"*", "/", "//", "%", "@"}},
    {Node::Kind::unary, {"+", "-", "~"}},
}};

std::string_view advice_on(const std::string& symbol) {
    if (symbol == "=") return ". To compare, write ==";
    if (symbol == "&&") return ". Write (a) & (b)";
    if (symbol == "||") return ". Write (a) | (b)";
    return symbol == "!" ? ". Write ~(a)" : "";
}

class Parser {
public:
    Parser(std::string_view text, Caret caret) : tokens_(tokens_of(text)) {
        for (auto& token : tokens_)
            if (caret == Caret::power && token.kind == Token::Kind::symbol && token.text == "^")
                token.text = "**";
    }

    Node whole() {
        if (peek().kind == Token::Kind::end) fail({}, "the expression is empty");
        return sequence(tuple, peek(), "", &Parser::expression);
    }

private:
    using enum Node::Kind;
    using Rule = Node (Parser::*)();

    const Token& peek(std::size_t ahead = 0) const {
        return tokens_[std::min(at_ + ahead, tokens_.size() - 1)];
    }
    const Token& take() { return tokens_[at_++]; }
    /// The empty symbol is the end.
    bool at(std::string_view symbol, std::size_t ahead = 0) const {
        const auto kind = symbol.empty() ? Token::Kind::end : Token::Kind::symbol;
        return peek(ahead).kind == kind && peek(ahead).text == symbol;
    }
    bool at_any(std::span<const std::string_view> symbols) const {
        return std::ranges::any_of(symbols, [&](auto each) { return !each.empty() && at(each); });
    }
    bool skip(std::string_view symbol) { return at(symbol) && ++at_ > 0; }

    [[noreturn]] void refuse(std::string_view wanted) const {
        if (at("")) fail(peek().place, "the expression ends where {} is needed", wanted);
        fail(peek().place, "{} is needed here, not '{}'{}", wanted, peek().text,
             advice_on(peek().text));
    }

    static void require_shallow(int depth, Place place) {
        if (depth > most_depth)
            fail(place, "the expression is nested more than {} deep", most_depth);
    }

    Node deeper(std::size_t level) {
        require_shallow(depth_++, peek().place);
        auto node = operation(level);
        --depth_;
        return node;
    }

    static Node started(Node::Kind kind, const Token& token) { return {kind, token, token.place}; }

    static void add(Node& node, Node part) {
        node.place = {std::min(node.place.begin, part.place.begin),
                      std::max(node.place.end, part.place.end)};
        node.height = std::max(node.height, part.height + 1);
        // A level of brackets often holds a call, a sum and a product.
        require_shallow(node.height / 4, node.token.place);
        node.parts.push_back(std::move(part));
    }

    /// Items with commas between them, up to `close`. One item with no comma makes no tuple.
    Node sequence(Node::Kind kind, const Token& open, std::string_view close, Rule item) {
        auto node = started(kind, open);
        const bool has_comma = fill(node, close, item);
        if (kind != tuple || has_comma || node.parts.size() != 1) return node;
        node.parts[0].place = node.place;
        return std::move(node.parts[0]);
    }

    /// Returns whether it met a comma.
    bool fill(Node& node, std::string_view close, Rule item) {
        bool has_comma = false;
        while (!at(close) && !at("")) {
            add(node, (this->*item)());
            if (!skip(",")) break;
            has_comma = true;
        }
        if (!at(close)) {
            if (at("")) fail(node.token.place, "this '{}' is never closed", node.token.text);
            if (close.empty() && (at(")") || at("]")))
                fail(peek().place, "this '{}' closes nothing", peek().text);
            refuse(close.empty() ? "an operator" : message("an operator, ',' or '{}'", close));
        }
        if (!close.empty()) node.place.end = take().place.end;
        return has_comma;
    }

    Node expression() {
        auto value = deeper(0);
        if (!at("if")) return value;
        auto node = started(conditional, take());
        add(node, std::move(value));
        add(node, deeper(0));
        if (!skip("else")) refuse("'else'");
        ++depth_;
        add(node, expression());
        --depth_;
        return node;
    }

    Node operation(std::size_t level) {
        if (level == levels.size()) return power();
        const auto& [kind, symbols] = levels[level];
        if (kind == unary) {
            if (!at_any(symbols)) return operation(level + 1);
            auto node = started(unary, take());
            add(node, deeper(level));
            return node;
        }
        auto first = operation(level + 1);
        if (!at_any(symbols)) return first;
        auto node = started(kind, peek());
        add(node, std::move(first));
        while (at_any(symbols)) {
            node.operators.push_back(take());
            add(node, operation(level + 1));
        }
        return node;
    }

    Node power() {
        auto base = atom();
        while (at(".") || at("(") || at("[")) base = trailer(std::move(base));
        if (!at("**")) return base;
        auto node = started(arithmetic, take());
        node.operators.push_back(node.token);
        add(node, std::move(base));
        add(node, deeper(levels.size() - 1));
        return node;
    }

    Node atom() {
        if (at("(")) return sequence(tuple, take(), ")", &Parser::expression);
        if (at("[")) return sequence(list, take(), "]", &Parser::expression);
        if (at("") || (peek().kind == Token::Kind::symbol && !at("..."))) refuse("a value");
        return started(leaf, take());
    }

    Node trailer(Node object) {
        const bool is_attribute = skip(".");
        if (is_attribute && peek().kind != Token::Kind::name) refuse("a name");
        const auto kind = is_attribute ? attribute : at("(") ? call : subscript;
        auto node = started(kind, take());
        add(node, std::move(object));
        if (kind == call) fill(node, ")", &Parser::argument);
        if (kind == subscript) {
            if (at("]")) refuse("an index");
            add(node, sequence(tuple, node.token, "]", &Parser::index));
        }
        return node;
    }

    Node argument() {
        if (peek().kind != Token::Kind::name || !at("=", 1)) return expression();
        auto node = started(keyword, take());
        take();
        add(node, expression());
        return node;
    }

    Node index() {
        const auto bound = [&] {
            return at(":") || at(",") || at("]") || at("") ? started(nothing, peek())
                                                           : expression();
        };
        auto begin = at(":") ? bound() : expression();
        if (!at(":")) return begin;
        auto node = started(slice, take());
        add(node, std::move(begin));
        add(node, bound());
        add(node, skip(":") ? bound() : started(nothing, node.token));
        return node;
    }

    std::vector<Token> tokens_;
    std::size_t at_ = 0;
    int depth_ = 0;
};

} // namespace

Node parse(std::string_view text, Caret caret) { return Parser(text, caret).whole(); }

} // namespace quern::formats::expression
