---A cube as users hold it. Each method hands its work to a module, and most are loaded on first use.
local answers = require "cuboid.api.answers"
local check = require "cuboid.schema.check"
local class = require "cuboid.api.class"
local indexes = require "cuboid.plan.indexes"
local layers = require "cuboid.plan.layer"
local live = require "cuboid.api.live"
local plans = require "cuboid.schema.plan"
local summaries = require "cuboid.plan.summary"
local views = require "cuboid.plan.view"
local where = require "cuboid.plan.where"

local M = {}

local WEAK_KEYS = { __mode = "k" }

---@class cuboid.Cube
---@field name string
---@field title string what messages call it
---@field engine core.Engine
---@field definition table
---@field options table as they were given
---@field formers table[]? the definitions that it had before it was changed
---@field is_temporary boolean?
---@field settings table? plain data, which is replaced and never changed
---@field log cuboid.LogPage[]?
---@field checkpoint cuboid.Checkpoint?
---@field homes table<core.Frame, cuboid.Home> the partition of each segment
---@field axes { [integer]: cuboid.Axis, have_trees: boolean? }
---@field field_named table<string, cuboid.Field>
---@field measures cuboid.Measure[] those that hold facts
---@field visible cuboid.Measure[] those, and then the calculated ones
---@field measure_named table<string, cuboid.Measure>
---@field leaves cuboid.Field[] by axis
---@field base cuboid.Cube itself, or the cube that it is a scenario's view of
---@field layer cuboid.Layer
---@field revision integer the workspace's version when its cells last changed
---@field scenario cuboid.Scenario? these four are a view's
---@field parent cuboid.Cube?
---@field overrides cuboid.Override[]
---@field formulas_of table? what its formulas were made from
---@field stored core.Frame[] these four are a base cube's: its segments, under its layer
---@field unflushed table<cuboid.Cube, boolean> its views that have pending writes
---@field views_kept table[]
---@field readers table<cuboid.Cube, true> the base cubes whose formulas have named it, in any scenario
---@field workspace cuboid.Shared
---@field summary_list cuboid.Summary[] smallest first
---@field indexes table<cuboid.Axis, cuboid.Index>
---@field seen table<integer|string, { fields: cuboid.Field[], count: integer }> the fields that queries have needed
local Cube = {}

---@param list cuboid.Summary[]
---@return { fields: string[], rows: integer, bytes: integer }[]
local function described(list)
  local descriptions = {}
  for i, summary in ipairs(list) do
    descriptions[i] = require("cuboid.api.report").of_summary(summary)
  end
  return descriptions
end

---All or nothing.
---@param source cuboid.Source
---@param options table?
---@return cuboid.LoadReport
function Cube:load(source, options) return require("cuboid.write.load").load(self, source, options) end

---Saves how a query's rows become facts, for `refresh`.
---@param name string
---@param source cuboid.Sql
---@param options table?
function Cube:mapping(name, source, options)
  require("cuboid.write.refresh.definition").define(self, name, source, options)
end

---@return { name: string, url: string, query: string, watermark: string? }[]
function Cube:mappings() return require("cuboid.write.refresh.mappings").described(self) end

---@param name string
---@param options { facts: "keep"|"remove"|nil }?
function Cube:drop_mapping(name, options) require("cuboid.write.refresh.mappings").drop(self, name, options) end

---Brings the facts into line with the sources of the mappings; all or nothing.
---@param options table?
---@return cuboid.RefreshReport
function Cube:refresh(options) return require("cuboid.write.refresh").refresh(self, options) end

---@param options table?
---@return cuboid.Grid
function Cube:query(options) return answers.query(self, options) end

---@param measure string
---@param slice table?
---@param options { live: boolean? }?
---@return number? value nil for an empty cell
function Cube:get(measure, slice, options) return answers.get(self, measure, slice, options) end

---The levels and attributes that a query can name.
---@return { name: string, dimension: string, is_attribute: boolean, is_time: boolean }[]
function Cube:fields() return answers.fields(self) end

---The fact rows under a slice.
---@param slice table?
---@param options { live: boolean?, ordered: boolean? }?
---@return cuboid.Grid
function Cube:facts(slice, options) return answers.facts(self, slice, options) end

---Writes a leaf cell or, under a total, spreads in proportion. Nil clears.
---@param measure string
---@param slice table
---@param ... number? the value
---@return integer written
function Cube:set(measure, slice, ...)
  if select("#", ...) == 0 then check.fail "cube:set needs a value; pass nil to clear the cells" end
  return require("cuboid.write.spread").set(self, measure, slice, (...))
end

---Multiplies the leaves.
---@param measure string
---@param slice table
---@param factor number
---@return integer written
function Cube:scale(measure, slice, factor) return require("cuboid.write.cells").scale(self, measure, slice, factor) end

---Gives each leaf of a slice a formula's value there. With a dataset, the formula reads its columns.
---@param measure string
---@param slice table|cuboid.Dataset
---@param formula string
---@return integer written
function Cube:copy(measure, slice, formula)
  local is_dataset = getmetatable(slice) and require("cuboid.api.dataset").is_dataset(slice)
  return require(is_dataset and "cuboid.api.dataset" or "cuboid.write.cells").copy(self, measure, slice, formula)
end

---Shares an amount among the leaves of a slice.
---@param measure string
---@param slice table
---@param amount number
---@param options table?
---@return integer written
function Cube:spread(measure, slice, amount, options)
  return require("cuboid.write.spread").spread(self, measure, slice, amount, options)
end

---Runs a function, returns its results, and takes back all that it changed in the workspace.
---@param body function
---@param ... any
---@return any ...
function Cube:try(body, ...) return require("cuboid.write.transaction").run(self.workspace, false, body, ...) end

---The workspace's transaction, for code that holds only a cube.
---@param body function
---@param ... any
---@return any ...
function Cube:transaction(body, ...) return require("cuboid.write.transaction").run(self.workspace, true, body, ...) end

---Adds or redefines a calculated measure.
---@param name string
---@param formula string|function
---@param options table?
function Cube:calc(name, formula, options) require("cuboid.write.calc").calc(self, name, formula, options) end

---Calculated measures from equations, in any order.
---@param text string
---@param options table<string, table>? by name
function Cube:model(text, options) require("cuboid.write.calc").model(self, text, options) end

---Adds a stored measure, which is empty until it is loaded or written.
---@param measure string|table as in the cube's option "measures"
function Cube:add_measure(measure) require("cuboid.write.change.cube").add_measure(self, measure) end

---Renames a measure, also in the formulas that read it.
---@param old string
---@param new string
function Cube:rename(old, new) require("cuboid.write.change.cube").rename_measure(self, old, new) end

---Removes a measure.
---@param name string
---@param options { force: boolean? }? needed where it holds facts
function Cube:drop(name, options) require("cuboid.write.change.cube").drop_measure(self, name, options) end

---Keeps facts apart by a level or, as they age, by ever coarser ones. Nil goes back to the default.
---@param levels string|table|nil
function Cube:partition(levels) require("cuboid.write.partition").set(self.base, levels) end

---@return { level: string?, key: string?, where: table, rows: integer, segments: integer }[] in member order
function Cube:partitions() return require("cuboid.write.partition").list(self.base) end

---Removes the facts of a slice.
---@param slice table
---@return integer rows
function Cube:drop_partition(slice) return require("cuboid.write.partition").drop(self, slice) end

---Gives a measure a number format, such as "$#,##0.00". Nil removes it.
---@param measure string
---@param pattern string?
function Cube:format(measure, pattern) require("cuboid.write.labels").format(self, measure, pattern) end

---Labels a measure or a field; with one argument, the cube.
---@param name any
---@param labels cuboid.Labels?
function Cube:label(name, labels) require("cuboid.write.labels").of_cube(self, name, labels) end

---Why a cell has its value.
---@param measure string
---@param slice table?
---@return cuboid.Derivation
function Cube:trace(measure, slice) return require("cuboid.api.derivation").trace(self, measure, slice) end

---Runs a request, and says how it was computed.
---@param options table?
---@return table
function Cube:explain(options) return require("cuboid.api.report").explain(self, options) end

---Precomputes totals. No answer changes.
---@param what string[][]|"all"|"skip"|fun(levels: table<string, string>): boolean|{ budget: number|string }|nil
---@return { fields: string[], rows: integer, bytes: integer }[]
function Cube:summarize(what) return described(require("cuboid.write.summarize").summarize(self.base, what)) end

---@return { fields: string[], rows: integer, bytes: integer }[] smallest first
function Cube:summaries() return described(summaries.current(self.base)) end

---Also those that were pulled.
function Cube:drop_summaries()
  self.base.summary_list = {}
  if require("cuboid.plan.live").is_attached(self) then require("cuboid.write.live.pull").drop(self.base) end
end

---Has a SQL source answer for a slice.
---@param source cuboid.Sql
---@param options table
---@return string name
function Cube:attach(source, options) return require("cuboid.write.live.attach").attach(self, source, options) end

---@param name string? nil for every source
function Cube:detach(name) require("cuboid.write.live.attach").detach(self, name) end

---@return table[]
function Cube:attachments() return require("cuboid.write.live.attach").described(self) end

---Keeps summaries of the live sources, which answer as of now until they are pulled again.
---@param what string[][]?
---@param options { source: string? }?
---@return table[]
function Cube:pull(what, options) return require("cuboid.write.live.pull").pull(self.base, what, options) end

---How dense the facts are, and what `summarize()` would build.
---@param options { budget: number|string|nil }?
---@return table
function Cube:advise(options) return require("cuboid.api.report").advise(self.base, options) end

---Builds an index now, rather than once it has been seen to pay.
---@param dimension string
---@return integer bytes
function Cube:index(dimension) return indexes.build(self, plans.axis_named(self, dimension), layers.segments(self)) end

for name, position in pairs { query = 1, explain = 1, facts = 2, get = 3, trace = false } do
  Cube[name] = live.reading(Cube[name], position or nil)
end
for _, name in ipairs { "set", "scale", "copy", "spread" } do
  Cube[name] = live.writing(Cube[name])
end

---@param cube cuboid.Cube
local function check_alive(cube)
  if cube.workspace.cubes[cube.name] ~= cube.base then
    check.fail("%s has been dropped or renamed; look in ws.cubes", cube.base.title)
  end
  views.refreshed(cube)
end

local metatable = class.of("cube", Cube, {
  before = check_alive,
  read = "query get fields facts trace explain summaries advise index mappings partitions attachments",
  define = "mapping calc model format label add_measure partition",
  try = "try",
  slow = "query get facts trace explain summarize advise index scale copy spread",
})

---@param cube cuboid.Cube as its schema defines it
---@return cuboid.Cube
function M.new(cube)
  cube.engine, cube.base, cube.layer, cube.revision = cube.workspace.engine, cube, layers.EMPTY, 0
  cube.stored, cube.summary_list, cube.indexes, cube.seen, cube.unflushed, cube.views_kept = {}, {}, {}, {}, {}, {}
  cube.homes, cube.readers = setmetatable({}, WEAK_KEYS), cube.readers or setmetatable({}, WEAK_KEYS)
  for _, measure in ipairs(cube.measures) do
    where.check_plan(cube, measure.plan)
  end
  return setmetatable(cube, metatable)
end

return M
