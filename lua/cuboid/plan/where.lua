---Resolves a `where` into a scope for each dimension that it narrows.
local check = require "cuboid.schema.check"
local derived = require "cuboid.plan.derived"
local fields = require "cuboid.schema.field"
local live = require "cuboid.plan.live"
local selections = require "cuboid.plan.selection"
local selector = require "cuboid.schema.selector"

local M = {}

---@class cuboid.ScopeEntry
---@field field cuboid.Field
---@field selection any as the user wrote it
---@field resolved core.Selection what it selects alone

---A scope is also a filter for `core.group`.
---@class cuboid.Scope
---@field axis cuboid.Axis
---@field column string
---@field selection core.Selection the members whose own facts are seen
---@field named { id: integer?, own: boolean?, size: number }? what `coordinate` found
---@field fingerprint string?
---@field virtual cuboid.Virtual[]? the groups and calculated members that it names
---@field real cuboid.Scope? with those: the scope of the other members, if it names any
---@field entries cuboid.ScopeEntry[]
---@field first_row integer|false? of a tree on an axis, for every cube that the request reads; false for all its roots

---The scopes, as a list and by axis.
---@class cuboid.Scopes
---@field [integer|cuboid.Axis] cuboid.Scope
---@field leaves_in (fun(axis: cuboid.Axis): core.Selection)? the selected leaves of a formula that is being rolled up

---@param cube cuboid.Cube
---@param scopes cuboid.Scopes
---@param field cuboid.Field
---@param selection any
local function narrow(cube, scopes, field, selection)
  local axis, version = field.axis, cube.workspace.version
  local resolved = selections.resolve(cube, field, selection)
  if cube.workspace.version ~= version then
    check.fail("the function that selects from %s changed the workspace; it may only read", axis.dimension.title)
  end
  local scope = scopes[axis]
  if scope then
    scope.selection = scope.selection & resolved
  else
    scope = { axis = axis, column = axis.name, selection = resolved, entries = {} }
    scopes[axis], scopes[#scopes + 1] = scope, scope
  end
  table.insert(scope.entries, { field = field, selection = selection, resolved = resolved })
end

---@param cube cuboid.Cube
---@param scope cuboid.Scope
local function set_virtual_apart(cube, scope)
  local real, has_real = {}, true
  for _, entry in ipairs(scope.entries) do
    local virtual, rest = selections.virtual_in(entry.field, entry.selection)
    if virtual and scope.virtual then
      check.fail("two entries of where name groups or calculated members of %s; keep one", check.quote(scope.column))
    end
    scope.virtual, has_real = scope.virtual or virtual, has_real and (not virtual or #rest > 0)
    real[#real + 1] = { field = entry.field, selection = virtual and rest or entry.selection }
  end
  local scopes = {}
  for _, entry in ipairs(scope.virtual and has_real and real or {}) do
    narrow(cube, scopes, entry.field, entry.selection)
  end
  scope.real = scopes[1]
end

---@param cube cuboid.Cube
---@param where table?
---@param shown cuboid.Field[]? with it, a dimension that is neither here nor in `where` is at its default member
---@return cuboid.Scopes
function M.resolve(cube, where, shown)
  local scopes, mentioned = {}, {}
  if where ~= nil and (type(where) ~= "table" or getmetatable(where) or where[1] ~= nil) then
    check.fail('"where" must map dimensions to selections, as in { %s = "..." }', cube.axes[1].name)
  end
  for _, name in ipairs(check.sorted_keys(where or scopes)) do
    local field, selection = fields.named(cube, name), assert(where)[name]
    mentioned[field.axis] = true
    if selection ~= selector.all then narrow(cube, scopes, field, selection) end
  end
  for _, scope in ipairs(scopes) do
    if next(scope.axis.dimension.virtual) then set_virtual_apart(cube, scope) end
  end
  if not shown then return scopes end
  for _, field in ipairs(shown) do
    mentioned[field.axis] = true
  end
  for i = 1, #cube.axes do
    local axis = cube.axes[i]
    local default = axis.dimension.definition.default
    if default ~= nil and not mentioned[axis] then narrow(cube, scopes, axis.leaf, default) end
  end
  return scopes
end

---A definition may name members that facts have yet to bring. Until they do, those names select nothing.
---@param cube cuboid.Cube
---@param slice table
---@return cuboid.Scopes
function M.resolve_defined(cube, slice)
  local known = {}
  for name, selection in pairs(slice) do
    local field = fields.named(cube, name)
    known[name] = field.axis.dimension.definition.kind == "from_facts" and selections.without_unknown(field, selection)
      or selection
  end
  return M.resolve(cube, known)
end

---Refuses a `where` that names members that do not exist, unless facts may yet bring them.
---@param cube cuboid.Cube
---@param slice table?
function M.check(cube, slice)
  for name, selection in pairs(slice or {}) do
    if fields.named(cube, name).axis.dimension.definition.kind ~= "from_facts" then
      M.resolve(cube, { [name] = selection })
    end
  end
end

---@param cube cuboid.Cube
---@param plan cuboid.Plan?
function M.check_plan(cube, plan)
  for _, stage in ipairs(type(plan) == "table" and cube.workspace.installing ~= "trusted" and plan or {}) do
    for _, step in ipairs(stage.steps) do
      M.check(cube, step.where)
    end
  end
end

---The cube's leaves that a scope selects. To know them all it may contact a source that the call would have skipped.
---@param cube cuboid.Cube
---@param axis cuboid.Axis
---@param scope cuboid.Scope?
---@return core.Selection
function M.leaves(cube, axis, scope)
  local reading = live.reading_if_any(cube)
  if reading then reading:find_leaves(cube, axis, scope) end
  local leaves = derived.leaves_met(cube, axis)
  return scope and leaves & scope.selection or leaves
end

---The member of a parent-child dimension up to which signs apply; nil for its total.
---@param cube cuboid.Cube
---@param scope cuboid.Scope?
---@param leaves fun(): core.Selection those that it selects
---@return integer?
function M.top(cube, scope, leaves)
  if not scope then return nil end
  local axis, named = scope.axis, #scope.entries == 1 and M.coordinate(cube, scope)
  if named then return named end
  local outline, real = axis.dimension.outline, derived.leaves_at(axis.dimension, axis.grain) & scope.selection
  local top = outline:top(real)
  -- The facts need not be searched where no parent that is selected could raise it.
  if #real > 0 and top == outline:top(scope.selection) then return top end
  return outline:top(leaves())
end

---Of the members that an entry names, the one that the scope's other entries leave whole, if just one is left at all.
---@param cube cuboid.Cube
---@param scope cuboid.Scope
---@param entry table
---@return integer? id
---@return boolean? own
local function named_by(cube, scope, entry)
  if entry.id ~= nil then return entry.id or nil, entry.own end
  local ids, own = selections.named(cube, entry.field, entry.selection)
  if #scope.entries == 1 or own then return #ids == 1 and ids[1] or nil, own end
  local outline, kept, found = scope.axis.dimension.outline, entry.resolved, nil
  for _, other in ipairs(scope.entries) do
    kept = other.field.attribute and kept or kept & other.resolved
  end
  for _, id in ipairs(ids) do
    local under = outline:under { id } & entry.resolved
    if #(under & kept) > 0 then
      local cut = (under - kept) & derived.leaves_at(scope.axis.dimension, scope.axis.grain)
      if found or #cut > 0 then return nil end
      found = id
    end
  end
  return found or #ids == 1 and #kept == 0 and ids[1] or nil, false
end

---The one member that a scope names, if it does: year 1997 and quarter Q2 name that year's second quarter.
---@param cube cuboid.Cube
---@param scope cuboid.Scope?
---@return integer? id
---@return boolean? own it means that member's own leaf
function M.coordinate(cube, scope)
  if not scope or scope.virtual then return nil end
  if not scope.named then
    local lowest = { size = math.huge }
    for _, entry in ipairs(scope.entries) do
      local id, own = named_by(cube, scope, entry)
      local size = id and (own and 0 or #scope.entries == 1 and 1 or #scope.axis.dimension.outline:under { id })
      if size and size < lowest.size then lowest = { id = id, own = own, size = size } end
    end
    scope.named = lowest
  end
  return scope.named.id, scope.named.own
end

---A scope that a formula makes.
---@param axis cuboid.Axis
---@param selection core.Selection
---@param id integer? the member that it is, if it is one
---@param own boolean?
---@return cuboid.Scope
function M.of_members(axis, selection, id, own)
  return {
    axis = axis,
    column = axis.name,
    selection = selection,
    entries = { { field = axis.leaf, resolved = selection, id = id or false, own = own } },
  }
end

---The scope of one of the virtual members that a scope names.
---@param cube cuboid.Cube
---@param scope cuboid.Scope
---@param member cuboid.Virtual
---@return cuboid.Scope
function M.of_virtual(cube, scope, member)
  local alone = M.of_members(scope.axis, selections.resolve(cube, scope.axis.leaf, member.name) & scope.selection)
  alone.virtual = member.formula and { member }
  return alone
end

---@param scope cuboid.Scope
---@return boolean whether it names one calculated member, and nothing else
function M.is_calculated(scope)
  return scope.virtual ~= nil and #scope.virtual == 1 and not scope.real and scope.virtual[1].formula ~= nil
end

---@param held cuboid.Field[]
---@param axis cuboid.Axis
---@return boolean whether they show members of the dimension, and not only its attributes
function M.shows_members(held, axis)
  for _, field in ipairs(held) do
    if field.axis == axis and not field.attribute then return true end
  end
  return false
end

---@param scopes cuboid.Scopes
---@param axis cuboid.Axis
---@param scope cuboid.Scope? nil for none
---@return cuboid.Scopes
function M.with(scopes, axis, scope)
  if scopes[axis] == scope then return scopes end
  local changed = { scope, [axis] = scope }
  for _, other in ipairs(scopes) do
    if other.axis ~= axis then
      changed[#changed + 1], changed[other.axis] = other, other
    end
  end
  return changed
end

---Text that only scopes with the same meaning share.
---@param cube cuboid.Cube
---@param scope cuboid.Scope?
---@return string
function M.fingerprint(cube, scope)
  if not scope then return "" end
  if not scope.fingerprint then
    local id, own = M.coordinate(cube, scope)
    local virtual = scope.virtual and table.concat(check.names(scope.virtual), "\1")
    scope.fingerprint = ("%s %s %s %s %s"):format(id, own, #scope.entries == 1, virtual, scope.real ~= nil)
      .. scope.selection:fingerprint()
  end
  return scope.fingerprint
end

return M
