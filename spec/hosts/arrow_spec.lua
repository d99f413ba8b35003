-- `make test-python` tests Arrow with the libraries that speak it.
local hosts = require "spec.fixtures.hosts"

describe("Arrow from C", function()
  it(
    "refuses malformed streams, and releases all that it is given",
    function() assert.equal("", hosts.run("%s", hosts.built "hosts/arrow")) end
  )
end)
