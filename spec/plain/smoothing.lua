-- Triple exponential smoothing, by the equations of the NIST/SEMATECH e-Handbook of Statistical Methods, 6.4.3.5.
local M = {}

local function without(state, value, part) return state.multiplies and value / part or value - part end

-- A line through the means of the first two seasons, and the mean departures from it.
function M.start(values, season, multiplies)
  local means, state = { 0, 0 }, { indices = {}, multiplies = multiplies }
  for period = 1, 2 * season do
    means[(period - 1) // season + 1] = means[(period - 1) // season + 1] + values[period] / season
  end
  state.trend = (means[2] - means[1]) / season
  state.level = means[1] - state.trend * (season + 1) / 2
  for period = 1, 2 * season do
    local place, departure =
      (period - 1) % season + 1, without(state, values[period], state.level + period * state.trend)
    state.indices[place] = (state.indices[place] or 0) + departure / 2
  end
  return state
end

function M.smooth(start, values, weights, count)
  local level, trend, indices, forecasts = start.level, start.trend, { table.unpack(start.indices) }, {}
  for period, value in ipairs(values) do
    local place, earlier = (period - 1) % #indices + 1, level
    level = weights.level * without(start, value, indices[place]) + (1 - weights.level) * (level + trend)
    trend = weights.trend * (level - earlier) + (1 - weights.trend) * trend
    indices[place] = weights.season * without(start, value, level) + (1 - weights.season) * indices[place]
  end
  for ahead = 1, count do
    local line, index = level + ahead * trend, indices[(#values + ahead - 1) % #indices + 1]
    forecasts[ahead] = start.multiplies and line * index or line + index
  end
  return forecasts
end

return M
