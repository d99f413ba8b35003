---The sheet for a query's formulas. It depends on few of the query's details, so one is kept for others like it.
local analysis = require "cuboid.formula.analysis"
local cells = require "cuboid.plan.cells"
local derived = require "cuboid.plan.derived"
local sheet_maker = require "cuboid.plan.calc.sheet"

local M = {}

local MOST_KEPT = 64

---A formula, or a measure's own.
---@alias cuboid.Root { name: string, tree: cuboid.Tree?, title: string?, measure: cuboid.Measure? }

---@param query cuboid.Query
---@param at_leaves boolean? whether to treat the cells as leaves; by default, if they are
---@return boolean at_leaves
---@return boolean under_member
local function kind_of(query, at_leaves)
  local is_leaf, is_real, under_member = true, true, false
  for _, axis in ipairs(query.cube.axes) do
    is_leaf = is_leaf and cells.source_of(query.fields, axis.leaf) ~= nil
  end
  for _, scope in ipairs(query.scopes) do
    local member = scope.virtual and scope.virtual[1]
    under_member = under_member or member ~= nil and member.formula ~= nil and member.solve ~= "first"
    is_real = is_real and not member
  end
  return (at_leaves or at_leaves == nil and is_leaf) and is_real, under_member
end

---@param query cuboid.Query
---@return cuboid.Sheet sheet an empty one, for leaves
function M.blank(query) return sheet_maker.new(query.cube, kind_of(query, true)) end

---@param roots cuboid.Root[]
---@return string? nil for a calculated member, whose formula is spelt anew each time
local function key_of(roots)
  local parts = {}
  for i, root in ipairs(roots) do
    local tree = root.tree --[[@as cuboid.Tree]]
    if root.measure then
      parts[i] = "!" .. root.measure.name
    elseif tree.op == "equation" then
      return nil
    else
      parts[i] = tree.op == "measure" and "=" .. tree.name or analysis.identity(tree) .. root.title
    end
  end
  return table.concat(parts, "\0")
end

---@param query cuboid.Query
---@param roots cuboid.Root[]
---@param at_leaves boolean? whether to treat the cells as leaves; by default, if they are
---@return cuboid.Sheet sheet finished, with a column for each root
function M.of(query, roots, at_leaves)
  local cube, key, is_at_leaves, under_member = query.cube, key_of(roots), kind_of(query, at_leaves)
  key = key and (is_at_leaves and "l" or under_member and "m" or "t") .. key
  -- Any change to the cube's formulas gives it a new list of measures.
  local kept = derived.keep(cube.visible, "sheets", function() return { count = 0, by_key = {} } end)
  local known = kept.by_key[key]
  if known and (not known.version or known.version == cube.workspace.version and known.sheet.cube == cube) then
    return known.sheet
  end
  local sheet, columns = sheet_maker.new(cube, is_at_leaves, under_member), {}
  for i, root in ipairs(roots) do
    columns[i] = root.measure and sheet:measure(root.measure, true) or sheet:column(root.tree, root.title)
  end
  sheet:finish(columns)
  if not key then return sheet end
  if kept.count == MOST_KEPT then
    kept.count, kept.by_key = 0, {}
  end
  kept.count = kept.count + 1
  kept.by_key[key] = { sheet = sheet, version = sheet.required.are_elsewhere and cube.workspace.version or nil }
  return sheet
end

return M
