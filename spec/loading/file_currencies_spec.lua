local files = require "spec.fixtures.files"
local ledger = require "spec.fixtures.ledger"

local file, by_city = ledger.file, ledger.by_city

describe("a column's currency", function()
  after_each(files.remove_all)

  local MIXED = "city,amount\nBern,$1\nChur,2 EUR\n"

  it(
    "may be written in several ways, or left out",
    function() assert.equal("Bern=7", by_city(file "city,amount\nBern,\u{20AC}1\nBern,2 EUR\nBern,4\n")) end
  )

  it("must be one, however far apart the cells are", function()
    ledger.refuses(nil, file(MIXED), ":3:", '"2 EUR"', '"$1"', "mixed_currencies")
    ledger.refuses(
      nil,
      file("city,amount\nBern,$1\n" .. ("Bern,1\n"):rep(90000) .. "Chur,C$2\n"),
      ":90003:",
      "currency"
    )
    ledger.refuses(
      nil,
      { { city = "Bern", amount = "$1" }, { city = "Bern", amount = "\u{A3}1" } },
      "rows:2",
      "currency"
    )
  end)

  it("must be one over several files", function()
    local first, second = files.holding "city,amount\nBern,$1\n", files.holding "amount,city\nCHF 2,Chur\n"
    ledger.refuses(nil, { first, second }, second .. ":2:", first .. ":2")
  end)

  it("may vary on request, and in rows that are rejected", function()
    assert.equal("Bern=1 Chur=2", by_city(file(MIXED, { mixed_currencies = true })))
    assert.equal("Bern=1", by_city(file "city,amount\nBern,$1\nTotal,2 EUR\n", { rejects = files.path() }))
  end)
end)
