---What an analysis found, as an ordinary grid. It goes into a cube of its own, so that it prints, sorts and exports
---like any other.
local cuboid = require "cuboid"
local namesakes = require "cuboid.stdlib.namesakes"

local M = {}

---@class cuboid.Finding
---@field [integer] { key: string, label: string, member: cuboid.Member? } a heading for each field
---@field values table<string, number> by measure

---@class cuboid.Findings
---@field title string
---@field fields { name: string, label: string? }[]
---@field measures { name: string, format: string?, formula: string? }[] in a formula, %s is the first field
---@field totals boolean?
---@field crossed boolean? the second field goes across

local PLACE = "(place)"

---@param key string
---@param label string?
---@return { key: string, label: string }
function M.heading(key, label) return { key = key, label = label or key } end

---The rows of the greatest size, largest first. Ties keep their order.
---@generic T
---@param rows T[]
---@param count integer
---@param size_of fun(row: T): number
---@return T[]
function M.largest(rows, count, size_of)
  local sorted, sizes, places = table.move(rows, 1, #rows, 1, {}), {}, {}
  for place, row in ipairs(rows) do
    sizes[row], places[row] = size_of(row), place
  end
  table.sort(sorted, function(a, b) return sizes[a] > sizes[b] or sizes[a] == sizes[b] and places[a] < places[b] end)
  return table.move(sorted, 1, math.min(count, #sorted), 1, {})
end

---Names for the headings of one field, which tell them from their namesakes among all the cells that were read.
---@param rows cuboid.Finding[]
---@param field integer
---@param name string the field's
---@param among cuboid.Dataset[]?
---@return fun(heading: table): string key_of
---@return fun(heading: table): string label_of
function M.namers(rows, field, name, among)
  local texts, rivals = {}, {}
  for i, row in ipairs(rows) do
    rivals[i] = { row[field] }
    if row[field].member then table.move({ row[field].key, row[field].label }, 1, 2, #texts + 1, texts) end
  end
  for _, data in ipairs(texts[1] and among or {}) do
    local named = data:named(name, texts, { unknown = "skip" }):group(name):rows()
    table.move(named, 1, #named, #rivals + 1, rivals)
  end
  return namesakes.namer(rivals, 1, "key"), namesakes.namer(rivals, 1, "label")
end

---@param findings cuboid.Findings
---@param name string
---@return string name for the field, which no measure has
local function free_name(findings, name)
  for _, measure in ipairs(findings.measures) do
    if measure.name == name:lower() then return name .. " member" end
  end
  return name
end

---@param findings cuboid.Findings
---@param rows cuboid.Finding[] in the order to show; those with the same headings are added up
---@param among cuboid.Dataset[]? all the cells that were read, among which a member may have namesakes
---@return cuboid.Grid
function M.grid(findings, rows, among)
  local ws, facts, names, map = cuboid.open(nil, { threads = 1 }), {}, {}, {}
  for i, row in ipairs(rows) do
    facts[i] = row.values
    row.values[PLACE] = i
  end
  for field, described in ipairs(findings.fields) do
    local key_of, label_of = M.namers(rows, field, described.name, among)
    local name, column, members, seen = free_name(findings, described.name), "key " .. field, {}, {}
    for i, row in ipairs(rows) do
      local key = key_of(row[field])
      members[#members + 1] = not seen[key] and { key = key, label = label_of(row[field]) } or nil
      facts[i][column], seen[key] = key, true
    end
    ws:dimension(name, #rows > 0 and { source = members, levels = { { "key", label = "label" } } } or {})
    names[field], map[name] = name, column
  end

  local stored = { { PLACE, aggregate = "min" } } ---@type (string|table)[]
  local shown, filled = {}, { PLACE }
  for i, measure in ipairs(findings.measures) do
    shown[i], stored[#stored + 1] = measure.name, not measure.formula and measure.name or nil
    for _, fact in ipairs(measure.formula and {} or facts) do
      if fact[measure.name] then
        filled[#filled + 1] = measure.name
        break
      end
    end
  end
  local cube = ws:cube("findings", { dimensions = names, measures = stored })
  if #facts > 0 then cube:load(facts, { map = map, measures = filled }) end
  cube:label { long = findings.title }
  for field, described in ipairs(findings.fields) do
    if described.label and described.label ~= names[field] then cube:label(names[field], described.label) end
  end
  for _, measure in ipairs(findings.measures) do
    if measure.formula then cube:calc(measure.name, measure.formula:format((names[1]:gsub('["\\]', "\\%0")))) end
    cube:format(measure.name, measure.format)
  end
  if findings.crossed then return cube:query { rows = names[1], columns = names[2], measures = shown } end
  return cube:query { rows = names, measures = shown, order = PLACE, totals = findings.totals }
end

return M
