---@meta cuboid.core
-- The C module in runtime/bind, for the type checker. The files beside this one add the functions of their topics.

local core = {}

---Holds C memory and its engine's settings. It may be `<close>`.
---@class core.Object: userdata
local Object = {}

---Releases the memory without waiting for the collector.
function Object:free() end

---The settings that operations run with.
---@class core.Engine: core.Object

---A column to group by.
---@class core.GroupKey
---@field column string
---@field name string?
---@field grouping core.Grouping?

---A column of a grouping's result.
---@class core.GroupValue
---@field name string
---@field column string? only a count may lack it
---@field reduce string
---@field fraction number? for a percentile
---@field of core.GroupKey? what is ranked or counted

---Makes an engine.
---@param settings { threads: integer?, simd: boolean?, block_rows: integer? }
---@return core.Engine
function core.engine(settings) end

---Raises at the line of the user's code that called Cuboid.
---@param message string
---@return any never
function core.fail(message) end

---Quotes a text for a message.
---@param text string|number
---@return string
function core.quote(text) end

---The candidate that a misspelt name most likely means.
---@param name string
---@param candidates string[]
---@return string?
function core.nearest(name, candidates) end

---Copies a table, and the plain ones in it, down to a depth. The copy has no metatable.
---@generic T
---@param original T
---@param depth integer
---@return T
function core.copy(original, depth) end

---Plain data as bytes. Equal data gives equal bytes.
---@param value any
---@param describe fun(object: any): string, any gives the kind and the data of what is not plain
---@return string
function core.encode(value, describe) end

---@param bytes string
---@param revive fun(kind: string, data: any): any
---@return any
function core.decode(bytes, revive) end

---Seconds on a monotonic clock.
---@return number
function core.clock() end

---The bytes of C memory in use.
---@return integer
function core.memory_used() end

---Makes the nth allocation from now fail (0: none).
---@param n integer
---@return integer left what was left of the last n
function core.fail_allocation(n) end

---The number of a day; nil unless the text is a date with no time.
---@param text string
---@return integer?
function core.day_number(text) end

---Lists a calendar's periods, from options that have been checked.
---@param engine core.Engine
---@param source string
---@param first_day integer
---@param last_day integer
---@param grain string
---@param levels string[]
---@param fiscal table?
---@return core.Table
function core.calendar(engine, source, first_day, last_day, grain, levels, fiscal) end

---Makes an empty outline from `{ name, kind, calendar, hourly, hierarchies, attribute_levels }`.
---@param engine core.Engine
---@param shape table
---@return core.Outline
function core.outline(engine, shape) end

---Compiles a list of each step's operation and argument, in postfix.
---@param engine core.Engine
---@param what string
---@param program any[]
---@return core.Expression
function core.expression(engine, what, program) end

---Makes a frame of no columns.
---@param engine core.Engine
---@param rows integer
---@return core.Frame
function core.frame(engine, rows) end

---Puts frames end to end.
---@param engine core.Engine
---@param frames core.Frame|core.Frame[]
---@return core.Frame
function core.concat(engine, frames) end

---The columns of frames that have as many rows.
---@param engine core.Engine
---@param frames core.Frame[]
---@return core.Frame
function core.beside(engine, frames) end

---Whether a sum of the column over these frames would be of decimals, rather than of doubles.
---@param engine core.Engine
---@param frames core.Frame[]
---@param column string
---@return boolean
function core.adds_exactly(engine, frames, column) end

---Makes a frame of one column.
---@param engine core.Engine
---@param column string
---@param ids integer[]
---@return core.Frame
function core.ids(engine, column, ids) end

---Makes a frame of cells, each of which lists its ids and has a `value`.
---@param engine core.Engine
---@param columns string[]
---@param name string
---@param cells table[]
---@return core.Frame
function core.cells(engine, columns, name, cells) end

---The shortest text that reads back as the number, in any locale.
---@param number number
---@return string
function core.number_text(number) end

---"7.0" for "7", and the reverse. Any other text is returned as it is.
---@param text string
---@return string
function core.twin(text) end

---Puts cells and their totals in member order.
---@param engine core.Engine
---@param frames core.Frame[]
---@param keys { column: string, grouping: core.Grouping?, refines: boolean? }[]
---@return core.Frame? nil where they are too few or too sparse, and must be sorted
function core.interleave(engine, frames, keys) end

---Raises if that many cells are too many to fill.
---@param engine core.Engine
---@param cells number
function core.check_filled(engine, cells) end

---Groups the selected rows.
---@param engine core.Engine
---@param frames core.Frame|core.Frame[]
---@param keys core.GroupKey[]?
---@param values core.GroupValue[]?
---@param filters core.Filter[]?
---@param counts table? to add what was read to
---@return core.Frame
function core.group(engine, frames, keys, values, filters, counts) end

---Groups facts by their leaves, as `group` would. The cells keep the facts' order where they can.
---@param engine core.Engine
---@param frames core.Frame|core.Frame[]
---@param keys core.GroupKey[]
---@param values core.GroupValue[]?
---@param filters core.Filter[]?
---@param counts table? to add what was read to
---@return core.Frame
function core.leaves(engine, frames, keys, values, filters, counts) end

---Gathers the selected rows.
---@param engine core.Engine
---@param frames core.Frame|core.Frame[]
---@param columns string[]
---@param filters core.Filter[]?
---@param counts table? to add what was read to
---@return core.Frame
function core.collect(engine, frames, columns, filters, counts) end

---Indexes a column of the segments.
---@param engine core.Engine
---@param segments core.Frame[]
---@param column string
---@param room integer? the most bytes that it may take
---@return integer bytes
function core.index(engine, segments, column, room) end

---Empties the measures in the selected rows.
---@param engine core.Engine
---@param segments core.Frame[]
---@param dimensions integer
---@param measures string[]
---@param filters core.Filter[]
---@return core.Frame[]
function core.clear_slice(engine, segments, dimensions, measures, filters) end

---Empties the measures in the cells that other segments name.
---@param engine core.Engine
---@param segments core.Frame[]
---@param dimensions integer
---@param measures string[]
---@param cells core.Frame[]
---@return core.Frame[]
function core.clear_cells(engine, segments, dimensions, measures, cells) end

---Drops the rows that have no value.
---@param engine core.Engine
---@param segments core.Frame[]
---@param dimensions integer
---@return core.Frame[]
function core.clear_unused(engine, segments, dimensions) end

---Clusters a frame into segments.
---@param engine core.Engine
---@param cells core.Frame
---@param dimensions integer
---@param outlines (core.Outline|false)[] false for an attribute
---@param time integer? a column, from 1
---@return core.Frame[]
function core.segments(engine, cells, dimensions, outlines, time) end

---Makes segments of a frame without sorting it.
---@param engine core.Engine
---@param cells core.Frame
---@param dimensions integer
---@param like core.Frame with the same rows
---@return core.Frame[]? nil unless `like` has blocks
function core.segments_like(engine, cells, dimensions, like) end

---Adds another table's columns to one that nothing else holds yet.
---@param rows core.Table
---@param here string
---@param other core.Table
---@param there string
function core.join(rows, here, other, there) end

return core
