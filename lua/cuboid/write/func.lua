---`ws:func`: functions that users add to formulas.
local check = require "cuboid.schema.check"
local data = require "cuboid.schema.data"
local formula = require "cuboid.formula"
local resolve = require "cuboid.formula.resolve"
local trees = require "cuboid.formula.tree"

local M = {}

---@param workspace cuboid.Shared
---@param definition table
---@param title string
---@return cuboid.Func
local function from_formula(workspace, definition, title)
  local parameters = {}
  for i, parameter in ipairs(definition) do
    parameters[i], parameters[check.name(parameter, "a parameter of " .. title)] = parameter, i
  end
  local tree = formula.parse(definition.formula, "the formula of " .. title)
  trees.rewrite(tree, function(node)
    if node.op == "name" and not parameters[node.name] then check.unknown(title, "parameter", node.name, parameters) end
    local is_known = node.op ~= "call" or workspace.functions[node.name] or resolve.is_built_in(node.name)
    if not is_known then
      check.fail("%s calls %s, which is not defined yet; define that first", title, check.quote(node.name))
    end
  end)
  return { parameters = parameters, tree = tree }
end

---@param workspace cuboid.Shared
---@param name string
---@param definition function|table
---@param options { temporary: boolean? }?
function M.define(workspace, name, definition, options)
  local title = "function " .. check.quote(check.name(name, "a function"))
  check.type(definition, "function|table", "the definition of " .. title)
  if resolve.is_built_in(name) then check.fail("%s is built in; choose another name", title) end
  local former = workspace.functions[name]
  if former and not data.equal(former.definition, definition) then
    check.fail("%s is already defined in another way; choose another name", title)
  end
  local temporary, serial = check.options(options, { temporary = "boolean" }, title).temporary, 0
  if former then return end
  local func = type(definition) == "function" and { call = definition }
    or from_formula(workspace, definition --[[@as table]], title)
  for _, other in pairs(workspace.functions) do
    serial = math.max(serial, other.serial)
  end
  func.definition, func.serial = data.copy(definition), serial + 1
  func.temporary = workspace.will_define(title, temporary, definition)
  workspace.functions[name] = func
end

return M
