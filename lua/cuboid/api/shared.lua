---What the cubes and dimensions of one workspace have in common.
local aggregators = require "cuboid.formula.aggregator"
local cache = require "cuboid.plan.cache"
local check = require "cuboid.schema.check"
local own_aggregators = require "cuboid.write.aggregator"

local M = {}

---What stands between the calls on a workspace and its file. A snapshot has one too, which refuses to write.
---@class cuboid.Gate
---@field pass fun(self, access: cuboid.Access, call: function, ...): ...
---@field will_write fun(self)
---@field saves fun(self): boolean

---Makes the objects that users hold, for the modules that they are built on.
---@class cuboid.Makers
---@field workspace fun(): cuboid.Shared an empty one
---@field dimension fun(name: string): cuboid.Dimension the one of that name, or a blank one
---@field cube fun(cube: cuboid.Cube): cuboid.Cube
---@field scenario fun(name: string, parent: cuboid.Scenario?): cuboid.Scenario

---@class cuboid.Shared
---@field handle cuboid.Workspace
---@field options table those of `cuboid.open`
---@field gate cuboid.FileGate?
---@field transaction cuboid.Transaction? the innermost that is in progress
---@field unsaved table<string, true>? in a file, the scenarios that may have changed since the last commit
---@field make cuboid.Makers
---@field keeper cuboid.Keeper
---@field snapshot_of cuboid.Shared?
---@field scripts table<string, cuboid.Script>
---@field stand_ins table<string, function>
---@field running cuboid.Running? the stored script that is running
---@field installing "checked"|"trusted"|nil while a model is being installed
---@field has_temporaries boolean?
---@field will_define fun(title: string, temporary: boolean?, definition: any): boolean?
---@field engine core.Engine
---@field version integer goes up with every change
---@field calls integer goes up whenever a query calls a user's function
---@field reading cuboid.LiveReading|false|nil of the live sources, during a call; false for one that wants none
---@field cache cuboid.Cache?
---@field dimensions table<string, cuboid.Dimension>
---@field cubes table<string, cuboid.Cube>
---@field aggregators table<string, cuboid.Aggregator>
---@field functions table<string, cuboid.Func>
---@field block_rows integer
---@field scenarios table<string, cuboid.Scenario>
---@field spread_methods table<string, { definition: function, temporary: boolean? }>
---@field apply_overrides fun(view: cuboid.Cube)
---@field find_aggregator fun(name: string): cuboid.Aggregator?
---@field aggregator_names fun(): string[]

---@return table<string, string|function>
local function library() return (require "cuboid.stdlib.aggregators") end

---@param engine core.Engine
---@param options table
---@return cuboid.Shared
function M.new(engine, options)
  local shared =
    { engine = engine, version = 0, calls = 0, dimensions = {}, cubes = {}, aggregators = {}, functions = {} }
  shared.cache, shared.block_rows, shared.options =
    options.cache ~= false and cache.new() or nil, options.block_rows, options
  shared.scenarios, shared.spread_methods, shared.scripts, shared.stand_ins = {}, {}, {}, {}

  ---Comes before a new definition changes anything, and says whether it is temporary.
  function shared.will_define(title, temporary, definition)
    if temporary or shared.running and shared.running.is_rerun then
      shared.has_temporaries = true
      return true
    end
    local gate = not shared.installing and shared.gate
    if gate and gate:saves() then require("cuboid.write.slots").check_savable(title, definition) end
    if gate then gate:will_write() end
    return nil
  end

  function shared.apply_overrides(view) require("cuboid.write.calc").apply_overrides(view) end

  function shared.find_aggregator(name)
    local found = aggregators.BUILT_IN[name] or shared.aggregators[name]
    if found or not library()[name] then return found end
    found = own_aggregators.new(shared, name, library()[name])
    shared.aggregators[name], found.is_library = found, true
    return found
  end

  function shared.aggregator_names()
    local names = {}
    for _, defined in ipairs { aggregators.BUILT_IN, shared.aggregators, library() } do
      for name in pairs(defined) do
        names[name] = true
      end
    end
    return check.sorted_keys(names)
  end

  return shared
end

return M
