---@meta _
-- Reading data, and what it makes, as runtime/bind defines them.

---@class core
local core = require "cuboid.core"

---Columns of text, from which an outline takes its members.
---@class core.Table: core.Object

---An open source of rows.
---@class core.File: core.Object
local File = {}

---Lists the names of its columns.
---@return string[]
function File:columns() end

---Reads the next rows, with these names for the columns. The list is empty at the end.
---@param names string[]
---@return table<string, string>[]
function File:rows(names) end

---Makes a file, to be read in its place, with a row for each of these columns.
---@param columns integer[]
---@param names string[] of the key and the value
---@return core.File
function File:unpivot(columns, names) end

---The rows that a load refused.
---@class core.Rejects: core.Object
local Rejects = {}

---Puts their file in its place.
function Rejects:publish() end

---What a survey remembers of a source's rows.
---@class core.Profile: core.Object
local Profile = {}

---Counts the combinations of values in these columns; nil where the rows were too many to tell.
---@param positions integer[]
---@return integer?
function Profile:combinations(positions) end

---The outcome of a load.
---@class core.Loaded
---@field read integer
---@field rejected integer
---@field rejected_ids core.Frame? where a measure identifies the rows
---@field segments core.Frame[]
---@field outlines table<string, core.Outline> those that changed, by dimension

---Opens a file of delimited text.
---@param engine core.Engine
---@param path string
---@param options table
---@return core.File
function core.open_delimited(engine, path, options) end

---Opens a sheet of a workbook.
---@param engine core.Engine
---@param path string
---@param options table
---@return core.File
function core.open_xlsx(engine, path, options) end

---Lists the paths that match, in no order.
---@param engine core.Engine
---@param pattern string
---@return string[]
function core.glob(engine, pattern) end

---A text that is the same for all names that match.
---@param engine core.Engine
---@param name string
---@return string
function core.fold_name(engine, name) end

---Reads columns into a table.
---@param engine core.Engine
---@param reader cuboid.Reader
---@param columns { role: string, column: integer, is_key: boolean? }[]
---@return core.Table
function core.tabulate(engine, reader, columns) end

---Reads facts into segments, by a plan from cuboid.write.mapping.
---@param engine core.Engine
---@param reader cuboid.Reader
---@param plan table
---@return core.Loaded
---@return core.Rejects?
function core.load_facts(engine, reader, plan) end

---Surveys each column of a source.
---@param engine core.Engine
---@param reader cuboid.Reader
---@param advanced fun(rows: integer, bytes: integer)?
---@return table survey
---@return core.Profile
function core.profile(engine, reader, advanced) end

---@param rows any[]
---@param first integer
---@return any[] keys of the tables from there on, each once
function core.row_fields(rows, first) end
