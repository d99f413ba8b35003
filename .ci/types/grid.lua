---@meta _
-- Reading and printing grids, as runtime/bind defines it.

---@class core
local core = require "cuboid.core"

---Counts a grid's records.
---@param shape cuboid.GridShape
---@return integer
function core.grid_size(shape) end

---Lists every record, or only the one at `position`.
---@param shape cuboid.GridShape
---@param labels boolean?
---@param position integer?
---@return table[]
function core.grid_records(shape, labels, position) end

---Writes a grid as CSV, and returns the text if there is no path.
---@param shape cuboid.GridShape
---@param labels boolean?
---@param path string?
---@return string?
function core.grid_csv(shape, labels, path) end

---Arranges a grid's first positions.
---@param shape cuboid.GridShape
---@param labels boolean?
---@param most_rows integer
---@param most_columns integer
---@param fields cuboid.LaidField[] of the rows, then of the columns
---@return cuboid.Crosstab
function core.grid_crosstab(shape, labels, most_rows, most_columns, fields) end

---How a grid is printed; `runtime/export/printout.h` explains each.
---@class core.Printout
---@field rows integer
---@field columns integer
---@field width integer?
---@field mark_width integer
---@field gap_after integer?
---@field indent boolean?
---@field corner string?
---@field bars integer?
---@field sparklines boolean?
---@field color boolean?
---@field is_of_facts boolean
---@field tells_apart boolean

---How many of each were left out.
---@class core.Omissions
---@field rows integer
---@field columns integer
---@field fields integer
---@field measures integer
---@field shown_rows integer
---@field fits boolean nothing had to go for the width's sake

---Prints a grid that has a record.
---@param shape cuboid.GridShape
---@param labels boolean?
---@param printout core.Printout
---@param exhibit cuboid.Exhibit
---@return string
---@return core.Omissions
function core.grid_text(shape, labels, printout, exhibit) end

---Lists the first record of each of some rows, from 0, and the one after its last.
---@param shape cuboid.GridShape
---@param skipped integer
---@param count integer
---@param with_totals boolean? also the totals of those rows that come later
---@return integer[][] runs
---@return integer rows in all
function core.grid_rows(shape, skipped, count, with_totals) end

---Writes a number in a format, or with the decimals that suit it.
---@param number number
---@param notation cuboid.Notation?
---@return string
function core.figure(number, notation) end

---Escapes a text for a terminal, cuts it to a width, and measures it.
---@param text string
---@param most integer?
---@return string escaped
---@return integer width
function core.display(text, most) end

---Colours a text that is escaped already.
---@param text string
---@param tone string? "strong", "faint", "negative", "strong_negative", "good" or "accent"
---@return string
function core.paint(text, tone) end

---@param length number in characters
---@return string
function core.bar(length) end

---Aligns cells in columns, and ends each line with a newline.
---@param engine core.Engine
---@param header cuboid.TypesetCell[][]
---@param body cuboid.TypesetCell[][]
---@param color boolean?
---@return string
function core.typeset(engine, header, body, color) end
