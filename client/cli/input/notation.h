/* Works out a table's decimal mark from its cells. */
#pragma once

#include "client/cli/input/number.h"
#include "client/cli/input/series.h"

/* Goes by the first rows of the series' channels. The mark is 0 if they do not show it. */
struct notation notation_find(const struct series *series, struct splitter *splitter,
                              struct scan scan);
/* Takes such a mark from a later cell, if that shows it. False if the cell is in doubt. */
bool notation_settle(struct notation *notation, struct field cell, char delimiter);
