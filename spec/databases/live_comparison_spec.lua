-- Random models give the plain evaluator's answers stored, fully live and split. SEEDS=500 runs more.
local arrivals = require "spec.random.arrivals"
local databases = require "spec.fixtures.databases"
local files = require "spec.fixtures.files"
local live = require "spec.random.live"
local seeds = require "spec.random.seeds"

describe("facts in SQLite", function()
  after_each(files.remove_all)

  local first, last = seeds(12)
  for seed = first, last do
    it(("give the plain evaluator's answers on seed %d"):format(seed), function()
      local url, run = databases.sqlite ""
      local failure = live.compare(seed, { url = url, run = run })
      assert(not failure, failure)
    end)

    it(("bring their members as a load does on seed %d"):format(seed), function()
      local url, run = databases.sqlite ""
      assert.is_nil(arrivals.compare(seed, { url = url, run = run }))
    end)
  end
end)
