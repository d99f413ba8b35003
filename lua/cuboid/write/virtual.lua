---Defining and dropping groups and calculated members. Each call changes all that it names, or nothing.
local analysis = require "cuboid.formula.analysis"
local check = require "cuboid.schema.check"
local data = require "cuboid.schema.data"
local fields = require "cuboid.schema.field"
local formula = require "cuboid.formula"
local journal = require "cuboid.write.journal"
local layers = require "cuboid.plan.layer"
local order = require "cuboid.formula.order"
local resolve = require "cuboid.formula.resolve"
local selections = require "cuboid.plan.selection"
local trees = require "cuboid.formula.tree"
local uses = require "cuboid.write.virtual_uses"

local M = {}

local MOST_MEMBERS = 10000
local OPTIONS = { solve = "string", temporary = "boolean" }

---@class cuboid.Virtual
---@field name string
---@field title string
---@field id integer
---@field selection any of a group
---@field formula cuboid.Tree?
---@field source string?
---@field solve "first"|"last"|nil
---@field temporary boolean?
---@field cycle cuboid.Block? the members that it is solved with

---@param dimension cuboid.Dimension
---@param may_cycle boolean
---@param changed table<string, cuboid.Virtual>
---@param formers table<string, cuboid.Virtual>
---@return cuboid.Block[] blocks of what the changed members lead to, and of the cycles that they were in
local function find_cycles(dimension, may_cycle, changed, formers)
  local members, seen = {}, {}
  for _, name in ipairs(check.sorted_keys(changed)) do
    local cycle = (formers[name] or {}).cycle or {}
    for _, other in ipairs(seen[cycle] and {} or cycle) do
      members[#members + 1] = dimension.virtual[other.name]
    end
    members[#members + 1], seen[cycle] = changed[name], true
  end
  -- Older members cannot name new ones, unless facts may bring members, so no cycle leaves those.
  local reachable = not next(formers) and dimension.definition.kind ~= "from_facts" and changed or dimension.virtual
  local blocks = order.blocks(members, function(member)
    local needed = {}
    for _, name in ipairs(uses.names_in(member)) do
      needed[#needed + 1] = reachable[name]
    end
    return needed
  end)
  for _, block in ipairs(blocks) do
    for _, member in ipairs(block.is_cycle and block or {}) do
      if changed[member.name] and not may_cycle or not member.formula then
        check.fail(
          "%s leads back to itself, through %s; cycles belong in dimension:model",
          member.title,
          table.concat(check.names(block), ", ")
        )
      end
    end
  end
  return blocks
end

---@param dimension cuboid.Dimension
---@return boolean
local function is_trusted(dimension) return dimension.workspace.installing == "trusted" end

---Resolves a group's selection as a cube of this dimension alone would, to refuse a wrong one now.
---@param dimension cuboid.Dimension
---@param member cuboid.Virtual
local function check_group(dimension, member)
  if dimension.definition.kind == "from_facts" or is_trusted(dimension) then return end
  local axis = { name = dimension.name, dimension = dimension, grain = dimension.definition.leaf }
  local cube = {
    title = member.title,
    engine = dimension.workspace.engine,
    workspace = dimension.workspace,
    stored = {},
    layer = layers.EMPTY,
  }
  cube.base = cube
  selections.resolve(cube --[[@as cuboid.Cube]], fields.of_axis(axis --[[@as cuboid.Axis]])[1], member.selection)
end

---@param dimension cuboid.Dimension
---@param member cuboid.Virtual
---@param draft cuboid.Draft
local function add_formula(dimension, member, draft)
  local function check_name(name)
    if dimension.virtual[name] or dimension.definition.kind == "from_facts" or is_trusted(dimension) then return end
    local nearest = not dimension.outline:has(name)
      and require("cuboid.core").nearest(name, check.sorted_keys(dimension.virtual))
    if nearest then check.unknown(member.title .. ": " .. dimension.title, "member", name, { nearest }) end
    dimension.outline:find(name)
  end
  local source = draft.source --[[@as string]]
  member.source, member.solve =
    source,
    draft.options.solve and check.choice(draft.options.solve, { "first", "last" }, 'option "solve" of ' .. member.title)
  member.formula =
    resolve.for_member(dimension.workspace, formula.parse(source, member.title), check_name, member.title)
  formula.compile(
    dimension.workspace.engine,
    trees.rewrite(member.formula, function(node) return analysis.is_term(node) and trees.name "x" or nil end),
    member.title
  )
end

---@param dimension cuboid.Dimension
---@param drafts table[]
---@param is_model boolean
local function define(dimension, drafts, is_model)
  local virtual, outline, changed, formers = dimension.virtual, rawget(dimension, "outline"), {}, {}
  local edition = { count = dimension.edition and dimension.edition.count or 0 }
  for _, draft in ipairs(drafts) do
    edition.count, formers[draft.name] = edition.count + (virtual[draft.name] and 0 or 1), virtual[draft.name]
  end
  check.limit(edition.count, MOST_MEMBERS, "groups and calculated members", dimension.title)
  local defined, result = pcall(function()
    for _, draft in ipairs(drafts) do
      local title = ("member %s of %s"):format(check.quote(check.name(draft.name, "a member")), dimension.title)
      if not draft.id and dimension.outline:has(draft.name) then
        check.fail("%s has a member %s already; choose another name", dimension.title, check.quote(draft.name))
      end
      local id = draft.id or (virtual[draft.name] or {}).id
      if not id then dimension.outline = dimension.outline:with_virtual(draft.name) end
      changed[draft.name] = {
        name = draft.name,
        title = title,
        id = id or #dimension.outline - 1,
        temporary = draft.options.temporary,
        selection = draft.selection,
      }
      journal.set(dimension.workspace, virtual, draft.name, changed[draft.name])
    end
    for _, draft in ipairs(drafts) do
      if draft.source then add_formula(dimension, changed[draft.name], draft) end
    end
    local blocks = find_cycles(dimension, is_model, changed, formers)
    for _, draft in ipairs(drafts) do
      if draft.selection ~= nil then check_group(dimension, changed[draft.name]) end
    end
    dimension.edition = edition
    return blocks
  end)
  if not defined then
    for name in pairs(changed) do
      if virtual[name] then virtual[name] = formers[name] end
    end
    dimension.outline = outline
    error(result, 0)
  end
  for _, block in ipairs(result) do
    for _, member in ipairs(block) do
      journal.set(dimension.workspace, member, "cycle", block.is_cycle and block or nil)
    end
  end
  dimension.workspace.version = dimension.workspace.version + 1
end

---Makes these its only groups and calculated members. One that has an id keeps it.
---@param dimension cuboid.Dimension
---@param drafts table[]
function M.restore(dimension, drafts)
  dimension.virtual, dimension.edition = {}, nil
  define(dimension, drafts, true)
end

---Does nothing where they are defined so already.
---@param dimension cuboid.Dimension
---@param drafts table[]
---@param is_model boolean
local function define_anew(dimension, drafts, is_model)
  local is_new, temporary = false, nil
  for _, draft in ipairs(drafts) do
    local former, options = dimension.virtual[draft.name] or {}, draft.options
    is_new = is_new
      or not data.equal(
        { former.source, former.selection, former.solve, former.temporary },
        { draft.source, draft.selection, options.solve, options.temporary or nil }
      )
    temporary = temporary or options.temporary
  end
  if not is_new then return end
  local title = ("member %s of %s"):format(check.quote(drafts[1].name), dimension.title)
  temporary = dimension.workspace.will_define(title, temporary, drafts)
  for _, draft in ipairs(drafts) do
    local former = dimension.virtual[draft.name]
    if temporary and dimension.workspace.gate and former and not former.temporary then
      check.fail("%s is saved, so a temporary one cannot replace it; choose another name", former.title)
    end
    draft.options = { solve = draft.options.solve, temporary = temporary }
  end
  define(dimension, drafts, is_model)
end

---@param dimension cuboid.Dimension
---@param name string
---@param source string
---@param options table?
function M.calc(dimension, name, source, options)
  local title = "member " .. check.quote(check.name(name, "a member"))
  check.type(source, "string", "the formula of " .. title)
  define_anew(dimension, { { name = name, source = source, options = check.options(options, OPTIONS, title) } }, false)
end

---@param dimension cuboid.Dimension
---@param name string
---@param selection any
---@param options { temporary: boolean? }?
function M.group(dimension, name, selection, options)
  local title = "group " .. check.quote(check.name(name, "a member"))
  check.type(selection, "string|number|table|function", "the selection of " .. title)
  options = check.options(options, { temporary = "boolean" }, title)
  define_anew(dimension, { { name = name, selection = data.copy(selection), options = options } }, false)
end

---@param dimension cuboid.Dimension
---@param text string
---@param options table?
function M.model(dimension, text, options)
  define_anew(dimension, formula.equations(text, options, OPTIONS, "the model of " .. dimension.title), true)
end

---@param dimension cuboid.Dimension
---@param name string
function M.drop(dimension, name)
  local member = dimension.virtual[name]
    or check.unknown(dimension.title, "group or calculated member", name, check.sorted_keys(dimension.virtual))
  uses.each(dimension, function(used, user)
    if used ~= member or user == member then return end
    check.fail("%s is needed by %s; drop or redefine that first", member.title, user.title)
  end)
  local edition = { count = dimension.edition.count - 1 }
  journal.set(dimension.workspace, dimension.virtual, name, nil)
  dimension.edition = edition
  dimension.workspace.version = dimension.workspace.version + 1
end

return M
