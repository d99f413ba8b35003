---A report: one HTML file of text, charts and cross-tabs, which needs no other.
local charts = require "cuboid.stdlib.render.chart"
local check = require "cuboid.schema.check"
local crosstab = require "cuboid.stdlib.render.html.crosstab"
local escape = require("cuboid.stdlib.render.markup").escape
local numbers = require "cuboid.schema.numbers"
local page = require "cuboid.stdlib.render.html.page"

local M = {}

local REPORT = { title = "string", labels = "boolean|string", language = "string" }
local SECTION = { text = "string", table = "boolean", depth = "number" }
for name, types in pairs(charts.OPTIONS) do
  SECTION[name] = name == "chart" and "string|boolean" or types
end
local WIDTH, MOST_SECTIONS = 980, 1000

---@param value any
---@return boolean
local function is_grid(value) return type(value) == "table" and type(value.layout) == "function" end

---@param value any
---@return any value a dataset's grid, or anything else as it is
local function shown(value)
  local is_dataset = type(value) == "table" and type(value.grid) == "function"
  return is_dataset and value:grid() or value
end

---@param text string
---@return string
local function paragraphs(text)
  local parts = {}
  for paragraph in (text:gsub("\r", "") .. "\n\n"):gmatch "(.-)\n[ \t]*\n" do
    parts[#parts + 1] = paragraph:find "%S" and "<p>" .. escape((paragraph:gsub("%s+", " "))) .. "</p>" or nil
  end
  return table.concat(parts, "\n")
end

---@param grid cuboid.Grid
---@param options table
---@return string
local function chart(grid, options)
  local passed = {}
  for name in pairs(charts.OPTIONS) do
    passed[name] = name ~= "title" and options[name] or nil
  end
  passed.labels, passed.width = options.labels, options.width or WIDTH
  if passed.chart == true then passed.chart = nil end
  return "<figure>\n" .. charts.svg(grid, passed, true) .. "</figure>"
end

---@param grid cuboid.Grid
---@param options table checked
---@param title string?
---@return string
local function section(grid, options, title)
  if options.depth then options.depth = numbers.whole(options.depth, 1, 1e6, '"depth" of a report') end
  local subtitle, parts = grid:describe({ labels = options.labels, language = options.language }).subtitle, {}
  local has_chart = options.chart or options.chart == nil and (options.measures or options.table == false)
  parts[#parts + 1] = title and "<h2>" .. escape(title) .. "</h2>"
  parts[#parts + 1] = subtitle and '<p class="note">' .. escape(subtitle) .. "</p>"
  parts[#parts + 1] = options.text and paragraphs(options.text)
  parts[#parts + 1] = (has_chart or options.chart == nil and charts.suits(grid)) and chart(grid, options) or nil
  parts[#parts + 1] = options.table ~= false and crosstab.of(grid, options) or nil
  return "<section>\n" .. table.concat(parts, "\n") .. "\n</section>"
end

---@param grid cuboid.Grid
---@param options table
---@return string
function M.of_grid(grid, options)
  options = check.options(options, SECTION, "an HTML report")
  local title = options.title or grid:describe({ labels = options.labels, language = options.language }).title
  return page.around(title or "Report", options.language, section(grid, options))
end

---@param item any
---@param report table
---@param owner string
---@return string
local function part(item, report, owner)
  if type(item) == "string" then return paragraphs(item) end
  item = shown(item)
  if is_grid(item) then item = { item } end
  local grid = type(item) == "table" and shown(item[1])
  if not is_grid(grid) then
    check.fail('%s must be text, a grid, or a table such as { grid, chart = "bar" }, not %s', owner, check.quote(item))
  end
  local options = { labels = report.labels, language = report.language }
  for name, value in pairs(item) do
    if name ~= 1 then options[name] = value end
  end
  return section(grid, check.options(options, SECTION, owner), options.title)
end

---@param contents any the sections, beside the report's own options
---@return string
function M.report(contents)
  check.type(contents, "table", "the contents of a report")
  contents = shown(contents)
  if is_grid(contents) then contents = { contents } end
  local options, items, parts = {}, {}, {}
  for key, value in pairs(contents) do
    (type(key) == "number" and items or options)[key] = value
  end
  check.options(options, REPORT, "a report")
  check.limit(#check.list(items, "the report"), MOST_SECTIONS, "sections", "the report")
  for i, item in ipairs(items) do
    parts[i] = part(item, options, ("section %d of the report"):format(i))
  end
  return page.around(options.title or "Report", options.language, table.concat(parts, "\n"))
end

return M
