---Which segments hold which partition. No answer depends on it.
local check = require "cuboid.schema.check"
local core = require "cuboid.core"
local merging = require "cuboid.plan.merging"
local segment_lists = require "cuboid.plan.segments"

local M = {}

M.MOST = 10000
local MOST_PERIODS = 500

---Every fact of a segment lies under this member, for as long as no member of the dimension moves.
---@class cuboid.Home
---@field field string
---@field id integer
---@field moves integer

---A cube's partitions: one tier or, where they age, several from the finest up.
---@alias cuboid.Policy { field: string, keep: integer? }[]

---@class cuboid.Placing
---@field cube cuboid.Cube
---@field policy cuboid.Policy
---@field outline core.Outline
---@field column string
---@field levels integer[] by tier
---@field groupings core.Grouping[] by tier
---@field cutoffs string[] by tier: the first date that it keeps

---@param cube cuboid.Cube
---@return cuboid.Policy?
function M.policy(cube) return (cube.base.settings or {}).partition end

---@param cube cuboid.Cube
---@param segments core.Frame[]
---@param column string
---@param grouping core.Grouping
---@return integer[] ids of the groups that have facts
local function groups_in(cube, segments, column, grouping)
  local frame <close>, ids = core.group(cube.engine, segments, { { column = column, grouping = grouping } }), {}
  check.limit(#frame, M.MOST, "partitions", cube.title)
  for row = 1, #frame do
    ids[row] = frame:value(column, row)
  end
  return ids
end

---Each tier keeps its newest periods, counted back from the newest fact.
---@param placing cuboid.Placing
---@param ids integer[] of the finest tier, with facts
local function find_cutoffs(placing, ids)
  local outline, newest = placing.outline, nil
  for _, id in ipairs(ids) do
    if not newest or (outline:period(id) or "") > (outline:period(newest) or "") then newest = id end
  end
  for tier = 1, newest and #placing.policy - 1 or 0 do
    local periods, last = placing.groupings[tier]:groups(outline:at_level(placing.levels[tier])), outline:period(newest)
    local count = #periods
    while count > 1 and (outline:period(periods[count]) or "") > (last or "") do
      count = count - 1
    end
    placing.cutoffs[tier] = outline:period(periods[math.max(1, count - placing.policy[tier].keep + 1)])
  end
end

---@param placing cuboid.Placing
---@param id integer
---@param tier integer
---@return boolean whether any of the member's days are new enough for the tier
local function reaches(placing, id, tier)
  return (select(2, placing.outline:period(id)) or "") >= (placing.cutoffs[tier] or "")
end

---@param placing cuboid.Placing
---@param segment core.Frame
---@param id integer
---@param tier integer
local function set_home(placing, segment, id, tier)
  while tier < #placing.policy and not reaches(placing, id, tier) do
    id, tier = placing.outline:stand_in(placing.levels[tier + 1], id), tier + 1
  end
  placing.cube.homes[segment] = { field = placing.policy[tier].field, id = id, moves = placing.outline:moves() }
end

---@param placing cuboid.Placing
---@param segment core.Frame
---@param tier integer
---@param placed core.Frame[] gains its parts
local function cut(placing, segment, tier, placed)
  local cube, column, grouping = placing.cube, placing.column, placing.groupings[tier]
  local groups = groups_in(cube, { segment }, column, grouping)
  local is_whole = #groups == 1
  local parts = is_whole and { segment } or core.partition(cube.engine, segment, #cube.axes, column, grouping)
  for _, part in ipairs(parts) do
    -- The range of a segment in a file may still cover rows that it has lost.
    local id = is_whole and groups[1] or placing.outline:stand_in(placing.levels[tier], (part:range(column)))
    if tier > 1 and reaches(placing, id, tier - 1) then
      cut(placing, part, tier - 1, placed)
    else
      placed[#placed + 1] = segment_lists.spilled(cube, { part })[1]
      set_home(placing, placed[#placed], id, tier)
    end
  end
end

---@param cube cuboid.Cube
---@param policy cuboid.Policy
---@param lists core.Frame[][] each is replaced by segments that have homes
---@param outlines table<string, core.Outline>
local function place(cube, policy, lists, outlines)
  local axis, tiers = cube.field_named[policy[1].field].axis, {}
  local outline = outlines[axis.name] or axis.dimension.outline
  local placing = { cube = cube, policy = policy, outline = outline, column = axis.name }
  placing.levels, placing.groupings, placing.cutoffs = {}, {}, {}
  for tier, entry in ipairs(policy) do
    placing.levels[tier], tiers[entry.field] = cube.field_named[entry.field].level, tier
    placing.groupings[tier] = outline:by_level(placing.levels[tier])
  end
  local homes, homeless, finest = setmetatable({}, getmetatable(cube.homes)), {}, {}
  for _, segment in ipairs(segment_lists.joined(lists[1], lists[2])) do
    local home = cube.homes[segment]
    homes[segment] = home and tiers[home.field] and home.moves == outline:moves() and home or nil
    homeless[#homeless + 1] = not homes[segment] and segment or nil
    finest[#finest + 1] = homes[segment] and tiers[home.field] == 1 and home.id or nil
  end
  -- A rollback must take these back too, as other moves may then reach the same count.
  cube.homes = homes
  find_cutoffs(placing, segment_lists.joined(finest, groups_in(cube, homeless, axis.name, placing.groupings[1])))
  for i, list in ipairs(lists) do
    lists[i] = {}
    for _, segment in ipairs(list) do
      local home = homes[segment]
      if home then
        table.insert(lists[i], segment)
        set_home(placing, segment, home.id, tiers[home.field])
      elseif #segment > 0 then
        cut(placing, segment, #policy, lists[i])
      end
    end
  end
end

---The level by which a load cuts facts where there is no policy: months, in most calendars.
---@param cube cuboid.Cube
---@param outlines table<string, core.Outline>
---@return cuboid.Field?
---@return core.Outline?
function M.default_field(cube, outlines)
  for _, axis in ipairs(cube.axes) do
    local definition, outline = axis.dimension.definition, nil
    for level = definition.time and definition.leaf - 1 or 0, 1, -1 do
      outline = outline or outlines[axis.name] or axis.dimension.outline
      if #outline:at_level(level) <= MOST_PERIODS then
        return cube.field_named[axis.name .. "." .. definition.levels[level].name], outline
      end
    end
    if definition.time then return nil end
  end
  return nil
end

---@param cube cuboid.Cube a base cube
---@param old core.Frame[]
---@param new core.Frame[] they merge next time, so that a first load costs no more than it must
---@param outlines table<string, core.Outline>? those that come with the new segments
---@return core.Frame[]
function M.tidied(cube, old, new, outlines)
  local lists, policy = { old, new }, M.policy(cube)
  outlines = outlines or {}
  if policy then place(cube, policy, lists, outlines) end
  if #lists[1] >= merging.FAN_IN then
    lists[1] = merging.merged(cube, lists[1], outlines, M.default_field(cube, outlines))
  end
  return segment_lists.joined(lists[1], lists[2])
end

---Leaves out the partitions that a query cannot touch.
---@param cube cuboid.Cube
---@param segments core.Frame[]
---@param filters { column: string, selection: core.Selection }[]
---@param grouping_of fun(field: cuboid.Field): core.Grouping
---@return core.Frame[]
function M.pruned(cube, segments, filters, grouping_of)
  local policy, touched, kept = M.policy(cube), nil, {}
  local axis = policy and not policy[2] and cube.field_named[policy[1].field].axis
  for _, filter in ipairs(axis and not axis.dimension.is_calendar and filters or {}) do
    if policy and axis and filter.column == axis.name then
      touched = {}
      for _, id in ipairs(grouping_of(cube.field_named[policy[1].field]):groups(filter.selection)) do
        touched[id] = true
      end
    end
  end
  if not (policy and axis and touched) then return segments end
  local moves = axis.dimension.outline:moves()
  for _, segment in ipairs(segments) do
    local home = cube.base.homes[segment]
    local is_known = home and home.moves == moves and home.field == policy[1].field
    kept[#kept + 1] = (not is_known or touched[home.id]) and segment or nil
  end
  return kept[1] and kept or { segments[1] }
end

return M
