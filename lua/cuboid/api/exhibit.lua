---What C needs, beside a grid's shape, to write its cross-tab.
local layouts = require "cuboid.api.layout"

local M = {}

---@class cuboid.Exhibit
---@field [integer] cuboid.LaidField|cuboid.LaidMeasure the fields of the rows and of the columns, then the measures
---@field title string?
---@field caption string a line above the table, unless it is empty
---@field total string
---@field measure_is_captioned boolean
---@field flat boolean? every field is one of the rows

---@param shape cuboid.GridShape
---@param options { labels: boolean|string|nil, language: string?, title: string?, flat: boolean? }
---@return cuboid.GridShape dressed
---@return cuboid.Exhibit
---@return cuboid.Description
function M.of(shape, options)
  shape = layouts.dressed(shape, options)
  local described = layouts.describe(shape, options)
  local captioned = not (options.flat or options.title) and #described.columns > 0 and #described.measures == 1
  local parts = { captioned and described.measures[1].label or nil }
  parts[#parts + 1] = not options.flat and described.subtitle or nil
  local exhibit = layouts.listed(described) --[[@as cuboid.Exhibit]]
  exhibit.title = options.title ~= "" and options.title or described.title
  exhibit.caption, exhibit.total = options.title or table.concat(parts, "; "), described.total
  exhibit.measure_is_captioned, exhibit.flat = captioned, options.flat
  return shape, exhibit, described
end

return M
