---The operations of a dataset that depend on what its members are.
local check = require "cuboid.schema.check"
local core = require "cuboid.core"
local data = require "cuboid.schema.data"
local datasets = require "cuboid.api.dataset.rows"
local field_schema = require "cuboid.schema.field"
local member = require "cuboid.plan.member"
local trees = require "cuboid.formula.tree"

local M = {}

local WEIGHT, SIZE, MATCH = "\2weight", "\2size", "\2match"
local ROUNDING = { op = "number", text = "1e-13" }
local of = trees.of

---@param outline core.Outline
---@param id integer
---@param separator string
---@return string path the keys from the top
function M.path_of(outline, id, separator)
  local key, _, _, parent = outline:member(id)
  return parent and M.path_of(outline, parent, separator) .. separator .. key or key
end

---@param engine core.Engine
---@param frame core.Frame
---@param field cuboid.DataField
---@return table<string, integer> ids of the field's members there, by path
local function ids_by_path(engine, frame, field)
  local distinct, outline, ids = core.group(engine, frame, { { column = field.name } }), field.outline, {}
  for row = 1, #distinct do
    local id = distinct:value(field.name, row) --[[@as integer]]
    ids[field.attribute and outline:value(field.attribute, id) or M.path_of(outline, id, "\0")] = id
  end
  return ids
end

---@param field cuboid.DataField
---@return cuboid.Dimension? dimension whose members it holds; for a snapshot's, the original
local function origin_of(field)
  local dimension = not field.attribute and field.source and field.source.axis.dimension or nil
  local original = dimension and dimension.workspace.snapshot_of
  return dimension and original and original.dimensions[dimension.name] or dimension
end

---Another workspace, or another state of this one, may number the members differently. In this one, a member that has
---moved is still itself.
---@param rows cuboid.Rows
---@param field cuboid.DataField
---@param frame core.Frame another dataset's
---@param theirs cuboid.DataField
---@return core.Frame frame with the ids of `rows`, less the members that those lack
local function renumbered(rows, field, frame, theirs)
  if field.outline == theirs.outline and field.attribute == theirs.attribute then return frame end
  local own, matches = ids_by_path(rows.engine, rows.frame, field), {}
  local is_one_dimension = origin_of(field) and origin_of(field) == origin_of(theirs)
  for path, id in pairs(ids_by_path(rows.engine, frame, theirs)) do
    local match = is_one_dimension and member.is_same_in(id, theirs.outline, field.outline) and id or own[path]
    matches[#matches + 1] = match and { id, value = match }
  end
  frame = frame:join(core.cells(rows.engine, { field.name }, MATCH, matches), { field.name }, "inner")
  return frame:with(field.name, frame, MATCH):renamed { [MATCH] = false }
end

---A bare dimension is the leaves of its cube, so one level may go by two names, and one name stand for two levels.
---@param rows cuboid.Rows
---@param other cuboid.Rows
---@param theirs cuboid.DataField one of the other's
---@return cuboid.DataField?
local function counterpart(rows, other, theirs)
  local source = not theirs.attribute and theirs.source
  local function level_of(field)
    local own = source and not field.attribute and field.source
    return own and source and own.axis.dimension == source.axis.dimension and own.level
  end
  local namesake = rows.fields[check.index_of(rows.fields, theirs.name)]
  if namesake and level_of(namesake) and level_of(namesake) ~= level_of(theirs) then
    check.fail("%s is another level in each dataset; name one level in both queries", check.quote(theirs.name))
  end
  if namesake or not source then return namesake end
  for _, field in ipairs(rows.fields) do
    if level_of(field) == source.level and not check.index_of(other.fields, field.name) then return field end
  end
  return nil
end

---Rows are not matched to their ancestors, so each city would meet every region.
---@param rows cuboid.Rows
---@param theirs cuboid.DataField another dataset's, which these rows lack
---@param on table<string, true> the fields that both have
local function refuse_nested(rows, theirs, on)
  local source, nested = not theirs.attribute and theirs.source, nil
  if not source then return end
  local dimension = source.axis.dimension
  for _, field in ipairs(rows.fields) do
    local own = not field.attribute and field.source
    if own and own.axis.dimension == dimension then
      if on[field.name] then return end
      local is_above = field_schema.is_above
      if
        is_above(dimension.definition, own.level, source.level)
        or is_above(dimension.definition, source.level, own.level)
      then
        nested = field
      end
    end
  end
  if nested then
    check.fail(
      "%s and %s are two levels of %s, which a join does not match; name the upper one in both queries",
      check.quote(nested.name),
      check.quote(theirs.name),
      dimension.title
    )
  end
end

---@param rows cuboid.Rows
---@param other cuboid.Rows
---@param kind "left"|"inner"|"cross"|"anti"
---@return cuboid.Rows
function M.joined(rows, other, kind)
  local frame, on, fields = other.frame, {}, table.move(rows.fields, 1, #rows.fields, 1, {})
  local is_shared = {}
  for _, theirs in ipairs(other.fields) do
    local field = counterpart(rows, other, theirs)
    if field and field.name ~= theirs.name then
      frame, theirs = frame:renamed { [theirs.name] = field.name }, data.merged(theirs, { name = field.name })
    end
    if field then
      frame, is_shared[field.name] = renumbered(rows, field, frame, theirs), true
    end
    table.insert(field and on or fields, field and field.name or theirs)
  end
  for i = #rows.fields + 1, kind == "cross" and 0 or #fields do
    refuse_nested(rows, fields[i], is_shared)
  end
  local multiplies = other.has_repeats or #on < #other.fields
  if kind == "anti" then return datasets.with(rows, rows.frame:join(frame, on, "anti")) end
  if multiplies and kind == "left" then
    check.fail 'the other dataset may have several rows for one of these; group it first, or join with "inner"'
  end
  for _, name in ipairs(other.columns) do
    if rows.frame:has(datasets.stored(name)) then
      check.fail("both datasets have the column %s; rename one with keep", check.quote(name))
    end
  end
  local widened = data.merged(rows, { fields = fields, has_repeats = rows.has_repeats or other.has_repeats })
  return datasets.with_columns(
    widened,
    rows.frame:join(frame, on, multiplies and "every" or kind == "left" and "left" or "inner"),
    table.unpack(other.columns)
  )
end

---The members that an outline does not find by their keys: labelled ones, scenarios, groups and calculated members.
---@param field cuboid.DataField
---@param visit fun(name: string, id: integer)
local function each_other_name(field, visit)
  local outline, dimension = field.outline, field.source and field.source.axis.dimension
  for id = 0, field.is_scenario and #outline - 1 or -1 do
    visit((outline:member(id)), id)
  end
  for name, virtual in pairs(dimension and dimension.virtual or {}) do
    visit(name, virtual.id)
  end
  local settings = dimension and dimension.settings or {}
  for _, texts in pairs(settings.labels or {}) do
    for id, text in pairs(texts) do
      if type(id) == "number" then visit(text, id) end
    end
  end
end

---@param rows cuboid.Rows
---@param field cuboid.DataField
---@param given (string|number)[]
---@param skips_unknown boolean
---@return cuboid.Rows
function M.named(rows, field, given, skips_unknown)
  local outline, names, is_wanted, others, is_other = field.outline, {}, {}, {}, {}
  if field.attribute then check.fail("%s is an attribute, and has no members", check.quote(field.name)) end
  for i, name in ipairs(given) do
    check.type(name, "string|number", "a member's name")
    names[i] = type(name) == "number" and core.number_text(name) or name
    is_wanted[names[i]] = true
  end
  each_other_name(field, function(name, id)
    if is_wanted[name] and id < #outline then
      others[#others + 1], is_other[name] = id, true
    end
  end)
  for _, name in ipairs(skips_unknown and {} or names) do
    -- The search fails with the nearest names.
    if not (is_other[name] or outline:has(name)) then outline:find(name) end
  end
  local selection = outline:named(names) | outline:exactly(others)
  return datasets.with(rows, (rows.frame:split { { column = field.name, selection = selection } }))
end

---@param rows cuboid.Rows
---@param field cuboid.DataField
---@param frame core.Frame
---@param is_signed boolean?
---@return cuboid.Rows rows of which none includes another, in that field
local function without_parents(rows, field, frame, is_signed)
  local fields = table.move(rows.fields, 1, #rows.fields, 1, {})
  fields[check.index_of(fields, field.name)] = data.merged(field, { has_parents = false, is_signed = is_signed })
  -- What goes here was nothing, or is still counted in another row.
  return data.merged(datasets.with(rows, frame, { fields = fields }), { is_cut = rows.is_cut == true })
end

---@param rows cuboid.Rows
---@param field cuboid.DataField
---@return cuboid.Rows
function M.leaves(rows, field)
  local source, outline = field.source, field.outline
  if not source or field.attribute then return rows end
  local ends = source.is_tree and outline:everything() - (outline:between() - outline:leaves(1))
    or outline:at_level(source.level --[[@as integer]])
  local frame = rows.frame:split { { column = field.name, selection = ends } }
  return without_parents(rows, field, frame)
end

---A member's own part is its weighted value, less those of its children.
---@param rows cuboid.Rows
---@param field cuboid.DataField
---@param top any
---@return cuboid.Rows
function M.parts(rows, field, top)
  if not field.has_parents then return rows end
  local name, outline = field.name, field.outline
  local top_id = top ~= nil and member.find(assert(field.source).axis.dimension, top) or field.top
  local own = top_id and rows.frame:split { { column = name, selection = outline:under { top_id } } } or rows.frame
  own = own:ascend { outline = outline, column = name, top = top_id, weight = WEIGHT }
  local is_signed = #datasets.computed(rows, own, MATCH, of("if", of("~=", WEIGHT, 1), 1)):filled { MATCH } > 0
  local _, below = own:split { { column = name, selection = outline:exactly { top_id, field.top } } }
  below = below:parents(name, name, outline, 1):filled { name }
  if rows.is_cut and #below:join(own, check.names(rows.fields), "anti") > 0 then
    check.fail("%s has lost a parent whose children it has; call parts before any rows are cut", check.quote(name))
  end
  local keys, order, values, columns = {}, {}, {}, {}
  for i, each in ipairs(rows.fields) do
    keys[i], order[i] =
      { column = each.name }, { column = each.name, grouping = not each.attribute and each.grouping or nil }
  end
  for i, column in ipairs(rows.columns) do
    local stored = datasets.stored(column)
    local weighted = of("*", stored, WEIGHT)
    local size = { op = "call", name = "abs", weighted }
    own = datasets.computed(rows, datasets.computed(rows, own, SIZE .. i, size), stored, weighted)
    below = datasets.computed(rows, datasets.computed(rows, below, SIZE .. i, size), stored, of("neg", weighted))
    columns[i], values[#values + 1] = stored, { name = stored, column = stored, reduce = "sum" }
    values[#values + 1] = { name = SIZE .. i, column = SIZE .. i, reduce = "sum" }
  end
  local frame = core.group(rows.engine, { own, below }, keys, values)
  for i, stored in ipairs(columns) do
    local counts = of(">", { op = "call", name = "abs", trees.name(stored) }, of("*", SIZE .. i, ROUNDING))
    frame = datasets.computed(rows, frame, stored, of("if", counts, stored))
  end
  return without_parents(rows, field, frame:filled(columns):sort(order), is_signed)
end

---@param rows cuboid.Rows
---@param axis cuboid.Axis
---@param cube cuboid.Cube
---@return string name of the field that holds the axis's leaves
local function leaf_field(rows, axis, cube)
  local dimension, found = axis.dimension, nil
  for _, field in ipairs(rows.fields) do
    local source = field.source
    if source and source.axis.dimension == dimension and not field.attribute and source.level == axis.grain then
      found = field
    end
  end
  found = found or check.fail("the dataset lacks the leaves of %s, which %s has", dimension.title, cube.title)
  if found.has_parents then
    check.fail("%s has parents beside their children; call leaves or parts first", check.quote(found.name))
  end
  if found.is_signed then
    check.fail("parts has applied the signs of %s, which cells do not hold; call leaves instead", dimension.title)
  end
  local virtual = datasets.virtual_in(rows, found)
  if virtual then check.fail("%s is calculated, so it cannot be written; name real members", virtual.title) end
  local ids = found.outline ~= dimension.outline and rows.frame:members(found.name, found.outline):frame(found.name)
  for row = 1, ids and #ids or 0 do
    if
      not member.is_same_in(assert(ids):value(found.name, row) --[[@as integer]], found.outline, dimension.outline)
    then
      check.fail("%s has lost members since the dataset was made; make it again", dimension.title)
    end
  end
  return found.name
end

---@param rows cuboid.Rows
---@param cube cuboid.Cube
---@param name string
---@param text string
---@return core.Frame cells the cube's leaves, and the formula's value as `name`
function M.cells_of(rows, cube, name, text)
  local columns, keys = { name }, {}
  for i, axis in ipairs(cube.axes) do
    columns[i + 1] = leaf_field(rows, axis, cube)
    keys[i] = { column = columns[i + 1] }
  end
  if (rows.has_repeats or #rows.fields > #keys) and #core.group(rows.engine, rows.frame, keys) < #rows.frame then
    check.fail("the dataset has several rows for one cell of %s; group them first", cube.title)
  end
  local frame = rows.frame:compute(name, datasets.expression(rows, text))
  return frame:project(columns, { name, table.unpack(check.names(cube.axes)) })
end

return M
