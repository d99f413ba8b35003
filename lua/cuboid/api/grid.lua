---The answer to a query: a frame with the names of its members. It never changes.
local check = require "cuboid.schema.check"
local core = require "cuboid.core"
local guests = require "cuboid.schema.guests"

local M = {}

---@class cuboid.GridField
---@field name string the request's string: the field's column in the frame, and its key in records
---@field outline core.Outline
---@field attribute integer? where the column holds codes of this attribute's values, not member ids
---@field grouping core.Grouping ranks the members
---@field labels table<integer, string>? by id, in place of the outline's

---@class cuboid.GridShape
---@field frame core.Frame in the order of the records
---@field rows cuboid.GridField[]
---@field columns cuboid.GridField[]
---@field measures string[]
---@field indent cuboid.GridField? the field whose members are printed as a tree
---@field cube cuboid.Cube?
---@field request table? of the query that made it
---@field tops table<cuboid.Axis, integer>? the member that each tree is shown from, unless that is its total
---@field slice table? of the facts that it lists
---@field folds cuboid.Fold[]? these four are set by navigation
---@field trail cuboid.Drill[]?
---@field page cuboid.Paging?
---@field route cuboid.Route?
---@field notations table<string, cuboid.Notation>? by measure
---@field member_notations cuboid.Notation[]? those that the `formats` of its fields point to

---@class cuboid.Grid
---@field cube cuboid.Cube?
---@field shape cuboid.GridShape
local Grid = {}

local WORDING = { labels = "boolean|string", language = "string" }
local LAYOUT_OPTIONS =
  { labels = "boolean|string", language = "string", rows = "number", columns = "number", members = "boolean" }
local EXHIBIT_OPTIONS = { labels = "boolean|string", language = "string", title = "string", flat = "boolean" }
local STEPS = { "drill", "up", "expand", "collapse", "pivot", "slice", "unslice", "sort", "top", "page", "with" }

local metatable = { __name = "cuboid.grid" }

local function layouts() return require "cuboid.api.layout" end

local function renderers() return require "cuboid.api.renderers" end

local function navigation() return require "cuboid.api.navigate" end

---@param grid any
---@param method string
---@return cuboid.GridShape
local function shape_of(grid, method)
  if getmetatable(grid) ~= metatable then check.fail("call it with a colon, as grid:%s()", method) end
  return grid.shape
end

---Records hold keys unless labels are asked for.
---@param shape cuboid.GridShape
---@param options any
---@param owner string
---@return cuboid.GridShape
---@return boolean labels
local function listed(shape, options, owner)
  options = check.options(options, WORDING, owner)
  if not (options.labels or options.language and options.labels == nil) then return shape, false end
  return layouts().dressed(shape, options), true
end

---One flat table for each row-and-column position.
---@param options cuboid.Wording?
---@return table<string, string|number>[]
function Grid:records(options) return core.grid_records(listed(shape_of(self, "records"), options, "grid:records")) end
guests.promise_fresh_data(Grid.records)

---@param method "csv"|"json"|"markdown"|"xlsx"
---@param is_crosstab boolean?
---@return fun(grid: cuboid.Grid, path: string|table|nil, options: table?): string?
local function exporter(method, is_crosstab)
  local owner, write = "grid:" .. method, core["grid_" .. method]
  return function(grid, path, options)
    local shape = shape_of(grid, method)
    if type(path) == "table" and options == nil then
      path, options = nil, path
    end
    path = path ~= nil and renderers().writable(path, owner) or nil
    if not is_crosstab then
      local dressed, labels = listed(shape, options, owner)
      return write(dressed, labels, path)
    end
    options = check.options(options, EXHIBIT_OPTIONS, owner)
    local dressed, exhibit = require("cuboid.api.exhibit").of(shape, options)
    return write(dressed, options.labels ~= false, path, exhibit)
  end
end

-- Each returns its text, or writes it to a path. Without a path, the options may come first.
Grid.csv = exporter "csv"
Grid.json = exporter "json"
Grid.markdown = exporter("markdown", true)
Grid.xlsx = exporter("xlsx", true)

---The cross-tab, cut to so many positions or to the size of a terminal.
---@param options table?
---@return string
function Grid:text(options) return require("cuboid.api.text").of(shape_of(self, "text"), options) end

---Its title, fields and measures, with their labels and formats.
---@param options cuboid.Wording?
---@return table
function Grid:describe(options)
  options = check.options(options, WORDING, "grid:describe")
  return layouts().describe(layouts().dressed(shape_of(self, "describe"), options), options)
end

---The cross-tab as data, for a renderer.
---@param options table?
---@return cuboid.Layout
function Grid:layout(options)
  return layouts().of(shape_of(self, "layout"), check.options(options, LAYOUT_OPTIONS, "grid:layout"))
end

---Its rows but the totals, to compute on.
---@return cuboid.Dataset
function Grid:dataset() return require("cuboid.api.dataset").of_grid(shape_of(self, "dataset")) end

---A copy of the request that it answers; nil for facts and differences.
---@return table?
function Grid:request() return require("cuboid.schema.data").copy(shape_of(self, "request").request) end

---@param format string
---@param options table?
---@return string
function Grid:render(format, options)
  shape_of(self, "render")
  return renderers().render(self, format, options)
end

---Writes a file in the format that its extension or the option `format` names.
---@param path string
---@param options table?
function Grid:save(path, options)
  shape_of(self, "save")
  renderers().save(self, renderers().writable(path, "grid:save"), options)
end

-- Each returns another grid.
for _, name in ipairs(STEPS) do
  Grid[name] = function(grid, ...) return M.new(navigation().step(shape_of(grid, name), name, ...)) end
end

---The facts under the grid, or under some of its members.
---@param ... any
---@return cuboid.Grid
function Grid:through(...) return navigation().through(shape_of(self, "through"), ...) end

---A Lua expression that makes the grid again.
---@param cube string? the code for its cube
---@return string
function Grid:script(cube) return require("cuboid.api.spelling").grid(shape_of(self, "script"), cube) end

function metatable.__index(grid, key)
  if key == "cube" then return grid.shape.cube end
  if type(key) ~= "number" then return Grid[key] end
  local position = math.tointeger(key)
  if position and position >= 1 and position <= #grid then return core.grid_records(grid.shape, false, position)[1] end
  return nil
end

function metatable.__len(grid) return core.grid_size(grid.shape) end

function metatable.__tostring(grid) return grid:text() end

---@param shape cuboid.GridShape
---@return cuboid.Grid
function M.new(shape) return setmetatable({ shape = shape }, metatable) end

M.methods = Grid

return M
