// Files of arrays, matrices, tables, images, audio, series, bodies and flows, and checkpoints. Link
// quern::formats. A faulty file is a FileError.
#pragma once

#include <quern/formats/array.hpp>
#include <quern/formats/audio.hpp>
#include <quern/formats/bodies.hpp>
#include <quern/formats/checkpoint.hpp>
#include <quern/formats/flow_case.hpp>
#include <quern/formats/flow_fields.hpp>
#include <quern/formats/geometry.hpp>
#include <quern/formats/image.hpp>
#include <quern/formats/npy.hpp>
#include <quern/formats/npz.hpp>
#include <quern/formats/number.hpp>
#include <quern/formats/output_file.hpp>
#include <quern/formats/saving.hpp>
#include <quern/formats/series.hpp>
#include <quern/formats/snapshots.hpp>
#include <quern/formats/sparse.hpp>
#include <quern/formats/table.hpp>
#include <quern/formats/table_writer.hpp>
