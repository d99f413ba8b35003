---A grid as an SVG chart.
local bars = require "cuboid.stdlib.render.chart.bars"
local canvases = require "cuboid.stdlib.render.chart.canvas"
local check = require "cuboid.schema.check"
local heat = require "cuboid.stdlib.render.chart.heat"
local line = require "cuboid.stdlib.render.chart.line"
local numbers = require "cuboid.schema.numbers"
local panels = require "cuboid.stdlib.render.chart.panels"
local steps = require "cuboid.stdlib.render.chart.steps"
local waterfall = require "cuboid.stdlib.render.chart.waterfall"

local M = {}

M.OPTIONS = {
  chart = "string",
  title = "string",
  measures = "string|table",
  subtract = "string|table",
  width = "number",
  labels = "boolean|string",
  language = "string",
}

local NAMES = { "line", "bar", "stacked", "waterfall", "heatmap" }
local KINDS = {
  line = { draw = line.draw, categories = 20000, series = #canvases.PALETTE },
  bar = { draw = bars.side_by_side, categories = 1000, series = #canvases.PALETTE },
  stacked = { draw = bars.stacked, categories = 1000, series = #canvases.PALETTE, sharing = "by unit" },
  heatmap = { draw = heat.draw, categories = 1000, series = 1000, sharing = "never" },
}
local WIDTH, MOST_MEASURES, MOST_STEPS, FEW_SERIES, FEW_BARS, FEW_MEASURES = 800, 24, 1000, 8, 40, 3

---@param charted cuboid.Charted
---@return string kind
local function suitable(charted)
  local count, series = #charted.categories, #charted.groups
  if charted.categories.is_time and count > 2 and series <= FEW_SERIES then return "line" end
  return series > 1 and count > 1 and (series > FEW_SERIES or series * count > FEW_BARS) and "heatmap" or "bar"
end

---@param count integer
---@param limit integer
---@param what string
---@param kind string
local function limit_to(count, limit, what, kind)
  if count <= limit then return end
  local advice = kind ~= "heatmap" and what == "series" and 'use chart = "heatmap", or ask' or "ask"
  check.fail('the chart has %d %s, and the limit is %d; %s for fewer with "top" or "where"', count, what, limit, advice)
end

---@param canvas cuboid.Canvas
---@param charted cuboid.Charted
---@param name string
local function draw_panels(canvas, charted, name)
  local kind = KINDS[name]
  limit_to(#charted.categories, kind.categories, "positions along its axis", name)
  local all = panels.of(charted, kind.sharing)
  for _, panel in ipairs(all) do
    limit_to(#panel, kind.series, "series", name)
    if #all > 1 then
      canvas.y = canvas.y + 10
      canvas:caption(panel.title, { bold = true, size = 13 })
    end
    if name ~= "heatmap" and (#panel > 1 or charted.groups[1] ~= "") then canvas:legend(panel) end
    kind.draw(canvas, panel)
  end
end

---Such as "revenue by store.state and time.quarter".
---@param charted cuboid.Charted
---@return string
local function title_of(charted)
  local layout, measures, fields = charted.layout, {}, {}
  for i, measure in ipairs(charted.measures) do
    measures[i] = layout.measures[measure].label
  end
  for _, axis in ipairs { layout.row_fields, layout.column_fields } do
    for i, field in ipairs(axis) do
      local is_outer = axis[i + 1] and field.dimension and axis[i + 1].dimension == field.dimension
      local label = field.label == field.name and field.label:gsub("^.-%.", "") or field.label
      fields[#fields + 1] = not is_outer and label or nil
    end
  end
  -- An analysis gives its findings a title of their own.
  local cube = charted.grid.cube
  if cube and (cube.name == "findings" or #measures > FEW_MEASURES) then return layout.title or cube.name end
  return table.concat(measures, ", ") .. (fields[1] and " by " .. table.concat(fields, " and ") or "")
end

---@param grid cuboid.Grid
---@param options table checked
---@return cuboid.Charted
---@return string kind
local function prepare(grid, options)
  local charted = panels.read(grid, options)
  local kind = options.chart and check.choice(options.chart, NAMES, 'option "chart"') or suitable(charted)
  if kind == "heatmap" and not options.chart then
    charted = panels.read(grid, setmetatable({ chart = kind }, { __index = options }))
  end
  return charted, kind
end

---Whether a chart that nobody asked for would be small and say something.
---@param grid cuboid.Grid
---@return boolean
function M.suits(grid)
  if #grid < 2 or not grid:request() or panels.size(grid) > 5000 then return false end
  local charted, kind = prepare(grid, {})
  local count, series = #charted.categories, #charted.groups
  local is_small = kind == "line"
    or count <= (kind == "bar" and FEW_BARS // math.max(series * #charted.measures, 1) or 400) and series <= FEW_BARS
  return count > 1 and is_small and #charted.measures > 0 and #charted.measures <= FEW_MEASURES
end

---@param grid cuboid.Grid
---@param options table
---@param is_captioned boolean? the page around it has the titles
---@return string
function M.svg(grid, options, is_captioned)
  options = check.options(options, M.OPTIONS, "a chart")
  local canvas = canvases.new(numbers.whole(options.width or WIDTH, 400, 10000, '"width" of a chart'))
  local charted, kind = prepare(grid, options)
  if #charted.measures == 0 then check.fail "a chart needs a measure" end
  check.limit(#charted.measures, MOST_MEASURES, "measures", "the chart")
  if options.subtract and kind ~= "waterfall" then check.fail '"subtract" applies only to chart = "waterfall"' end
  local title, subtitle = options.title or title_of(charted), charted.layout.subtitle
  if title ~= "" then canvas:caption(title, { bold = true, size = is_captioned and 13 or 16 }) end
  if subtitle and not is_captioned then canvas:caption(subtitle, { fill = canvases.FAINT }) end
  if #grid == 0 then
    canvas:caption("(no rows)", { fill = canvases.FAINT })
  elseif kind == "waterfall" then
    limit_to(#charted.categories, MOST_STEPS, "steps", kind)
    local format = ""
    for _, measure in ipairs(charted.measures) do
      local own = assert(charted.layout.measures[measure].format)
      format = #own > #format and own or format
    end
    waterfall.draw(canvas, steps.of(charted, options.subtract), format)
  else
    draw_panels(canvas, charted, kind)
  end
  return canvas:finish(title)
end

return M
