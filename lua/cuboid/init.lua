---Cuboid: an embeddable OLAP cube runtime.
local core = require "cuboid.core"
local file = require "cuboid.file"
local selector = require "cuboid.schema.selector"
local sources = require "cuboid.write.source"

---A function of the standard library, whose module is loaded on its first call.
---@param module string
---@param name string
---@return function
local function library(module, name)
  return function(...) return require("cuboid.stdlib." .. module)[name](...) end
end

return {
  open = file.open,
  csv = sources.csv,
  xlsx = sources.constructor "xlsx",
  sql = function(url, query, options) return require("cuboid.write.sql").new(url, query, options) end,
  sql_kind = function(scheme, definition) require("cuboid.write.sql.kinds").register(scheme, definition) end,
  rows = sources.rows,
  profile = function(source) return require("cuboid.profile").profile(source) end,
  infer = function(source, options) return require("cuboid.infer").infer(source, options) end,
  goal_seek = library("goal_seek", "goal_seek"),
  sensitivity = library("sensitivity", "sensitivity"),
  monte_carlo = library("monte_carlo", "monte_carlo"),
  forecast = library("forecast", "forecast"),
  extrapolate = function(...) return require("cuboid.api.dataset.series").extrapolate_list(...) end,
  p_value = function(...) return require("cuboid.api.dataset.series").p_value(...) end,
  anomalies = library("mining.anomalies", "anomalies"),
  drivers = library("mining.drivers", "drivers"),
  price_volume_mix = library("mining.price_volume_mix", "price_volume_mix"),
  correlation = library("mining.correlation", "correlation"),
  chi_square = library("mining.chi_square", "chi_square"),
  npv = library("finance", "npv"),
  irr = library("finance", "irr"),
  depreciation = library("finance", "depreciation"),
  format = function(number, pattern) return require("cuboid.schema.notation").write(number, pattern) end,
  renderer = function(name, definition) require("cuboid.api.renderers").register(name, definition) end,
  renderers = function() return require("cuboid.api.renderers").names() end,
  report = function(path, contents) return require("cuboid.api.renderers").report(path, contents) end,
  printable = function(text) return require("cuboid.api.renderers").printable(text) end,
  path = selector.path,
  own = selector.own,
  all = selector.all,
  clock = core.clock,
}
