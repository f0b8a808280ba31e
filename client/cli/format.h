/* The forms that output takes. */
#pragma once

enum format {
    FORMAT_TABLE,
    FORMAT_CSV,
    FORMAT_JSON,
    FORMAT_NPY, /* only for chunks */
};
