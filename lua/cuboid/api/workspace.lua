---A workspace: dimensions, and the cubes that share them.
local aggregators = require "cuboid.write.aggregator"
local check = require "cuboid.schema.check"
local class = require "cuboid.api.class"
local cube_schema = require "cuboid.schema.cube"
local cubes = require "cuboid.api.cube"
local dimensions = require "cuboid.api.dimension"
local shareds = require "cuboid.api.shared"

local M = {}

---@class cuboid.Workspace
---@field dimensions table<string, cuboid.Dimension>
---@field cubes table<string, cuboid.Cube>
---@field scenarios table<string, cuboid.Scenario>
---@field title string
---@field path string? of its file
---@field shared cuboid.Shared
local Workspace = {}

---@param name string
---@param options table?
---@return cuboid.Dimension
function Workspace:dimension(name, options)
  return dimensions.define(self.shared, check.name(name, "a dimension"), options)
end

---@param name string
---@param options cuboid.CalendarOptions
---@return cuboid.Dimension
function Workspace:calendar(name, options)
  return dimensions.define(self.shared, check.name(name, "a calendar"), options, true)
end

---@param name string
---@param options table
---@return cuboid.Cube
function Workspace:cube(name, options)
  local cube, existing = cube_schema.define(check.name(name, "a cube"), options, self.shared), self.cubes[name]
  if existing and cube_schema.has_had(existing, cube.definition) then return existing end
  if existing then
    check.fail("%s is already defined in another way; repeat that definition, or choose another name", existing.title)
  end
  cube.is_temporary = self.shared.will_define(cube.title, cube.is_temporary, cube.options)
  cube.options.temporary, self.cubes[name] = cube.is_temporary, cubes.new(cube)
  return cube
end

---Renames a cube, also in the formulas that read it.
---@param old string
---@param new string
function Workspace:rename_cube(old, new) require("cuboid.write.change.cube").rename(self.shared, old, new) end

---@param name string
---@param options { force: boolean? }? needed where it holds facts
function Workspace:drop_cube(name, options) require("cuboid.write.change.cube").drop(self.shared, name, options) end

---@param name string
function Workspace:drop_dimension(name) require("cuboid.write.change.dimension").drop(self.shared, name) end

---Adds an operator for `aggregate` or for a step.
---@param name string
---@param definition string|fun(values: number[]): number?
---@param options { temporary: boolean? }?
function Workspace:aggregator(name, definition, options) aggregators.define(self.shared, name, definition, options) end

---Adds a function for formulas.
---@param name string
---@param definition function|{ [integer]: string, formula: string }
---@param options { temporary: boolean? }?
function Workspace:func(name, definition, options)
  require("cuboid.write.func").define(self.shared, name, definition, options)
end

---Adds a method for spreads.
---@param name string
---@param method fun(leaves: cuboid.Slice, options: table): cuboid.Shape
---@param options { temporary: boolean? }?
function Workspace:spread_method(name, method, options)
  require("cuboid.write.shape").register(self.shared, name, method, options)
end

---Creates or finds a scenario.
---@param name string
---@return cuboid.Scenario
function Workspace:scenario(name) return require("cuboid.api.scenario").find(self.shared, name) end

---Runs a function. If it fails, the workspace is as it was before.
---@param body function
---@param ... any
---@return any ...
function Workspace:transaction(body, ...)
  local transaction = require "cuboid.write.transaction"
  return transaction.run(self.shared, true, body, ...)
end

---Stores a script, and runs it now and whenever the workspace is opened.
---@param path string
function Workspace:script(path) require("cuboid.write.script").store(self.shared, path) end

---@return { name: string, text: string, problem: string? }[] scripts in the order that they run
function Workspace:scripts()
  local listed = {}
  for i, name in ipairs(require("cuboid.write.blueprint").in_order(self.shared.scripts)) do
    listed[i] = { name = name, text = self.shared.scripts[name].text, problem = self.shared.scripts[name].problem }
  end
  return listed
end

---@param name string
function Workspace:drop_script(name) require("cuboid.write.script").drop(self.shared, name) end

---@return table[] loads oldest first
function Workspace:loads() return require("cuboid.write.log").list(self.cubes) end

---A read-only workspace that stays as this one is now.
---@return cuboid.Workspace
function Workspace:snapshot() return self.shared.keeper.snapshot(self.shared) end

---Writes the whole workspace to a new file.
---@param path string
function Workspace:backup(path) self.shared.keeper.backup(self.shared, path) end

---Gives the file's free space back.
---@return integer bytes that it now has
function Workspace:compact() return self.shared.keeper.compact(self.shared) end

function Workspace:close() self.shared.keeper.close(self.shared) end

local metatable = class.of("workspace", Workspace, {
  read = "scripts loads backup",
  define = "dimension calendar cube aggregator func spread_method scenario script",
  own = "snapshot compact close",
})
metatable.__close = Workspace.close

---@param engine core.Engine
---@param options table
---@param keeper cuboid.Keeper
---@return cuboid.Shared shared of an empty workspace in memory
function M.new(engine, options, keeper)
  local shared, blanks = shareds.new(engine, options), setmetatable({}, { __mode = "v" })
  shared.keeper, shared.make =
    keeper, {
      workspace = function() return M.new(engine, options, keeper) end,
      cube = cubes.new,
      scenario = function(name, parent) return require("cuboid.api.scenario").new(shared, name, parent) end,
      dimension = function(name)
        local dimension = rawget(shared.dimensions, name) or blanks[name] or dimensions.blank(shared, name)
        blanks[name] = dimension
        return dimension
      end,
    }
  shared.handle = setmetatable({
    title = "workspace",
    shared = shared,
    dimensions = shared.dimensions,
    cubes = shared.cubes,
    scenarios = shared.scenarios,
  }, metatable)
  return shared
end

return M
