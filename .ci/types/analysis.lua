---@meta _
-- Statistics of series, as runtime/bind/analysis.c defines them.

---@class core
local core = require "cuboid.core"

---@class core.ForecastSettings
---@field method string
---@field ahead integer
---@field season integer?
---@field weights number[]? of the level, the trend and the season
---@field round integer?

---@class core.Forecast
---@field method string
---@field errors table<string, number>
---@field values table<string|integer, number>
---@field need string? why the method does not suit the series
---@field known integer? with a need, how many values that has
---@field problem string? the need in words, which Lua adds

---The chance of a statistic at least this large.
---@param distribution "t"|"chi_square"
---@param statistic number
---@param freedom number
---@return number
function core.tail(distribution, statistic, freedom) end

---@param engine core.Engine
---@param values number[]
---@param settings core.ForecastSettings
---@return core.Forecast
function core.extrapolate(engine, values, settings) end

---Finds a percentile for each group, in passes over the same values.
---@class core.Percentiles: core.Object
local Percentiles = {}

---@param groups core.Frame with the columns "count", "least" and "greatest"
---@param fraction number
---@param bytes integer
---@return core.Percentiles
function core.percentiles(groups, fraction, bytes) end

---@param rows core.Frame
---@param group string a column of places among the groups
---@param value string
function Percentiles:add(rows, group, value) end

---@param groups core.Frame
---@param name string
---@return core.Frame? groups with their percentiles; nil where it needs another pass
function Percentiles:end_pass(groups, name) end

---@class core.Frame
local Frame = {}

---Keeps the rows that are unusual in their run of the keys.
---@param keys string[]
---@param columns table<"value"|"place"|"season"|"whole"|"expected"|"score", string>
---@param chance number
---@return core.Frame
function Frame:outliers(keys, columns, chance) end

---Continues each run of the keys.
---@param keys string[]
---@param value string
---@param place string from 0, and below `length`
---@param length integer
---@param levels boolean[] by run
---@param settings core.ForecastSettings
---@param periods (string|false)[] the key of each value ahead
---@return core.Frame future
---@return core.Forecast[]
function Frame:extrapolate(keys, value, place, length, levels, settings, periods) end
