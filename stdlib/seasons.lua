---How many periods make a season.

local M = {}

-- By the keys of a generated calendar's periods.
local SEASONS = {
  ["^%d+%-Q%d$"] = 4,
  ["^%d+%-%d%d$"] = 12,
  ["^%d+%-W%d%d$"] = 52,
  ["^%d+%-%d%d%-%d%d$"] = 7,
  ["^%d+%-%d%d%-%d%dT%d%d$"] = 24,
}

-- For any other, by the days from one period to the next.
local SEASON_BY_DAYS = { [1] = 7, [7] = 52, [30.44] = 12, [91.31] = 4 }
local SECONDS_A_DAY, TOLERANCE = 86400, 0.05

---@param date string
---@return number
local function day_of(date)
  local year, month, day = date:match "^(%d+)%-(%d+)%-(%d+)"
  return os.time { year = year, month = month, day = day } / SECONDS_A_DAY
end

---@param first cuboid.Member
---@param last cuboid.Member
---@param count integer of the periods from the one to the other
---@return integer?
function M.of(first, last, count)
  for pattern, season in pairs(SEASONS) do
    if last.key:find(pattern) then return season end
  end
  if not (first.start_date and last.start_date) then return nil end
  local step = (day_of(last.start_date) - day_of(first.start_date)) / (count - 1)
  for days, season in pairs(SEASON_BY_DAYS) do
    if math.abs(step / days - 1) < TOLERANCE then return season end
  end
  return nil
end

return M
