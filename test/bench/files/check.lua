-- wrk's script. It sends each token in turn, and counts the replies that are right.
-- Its arguments: the status, a file with what each body must hold, and a file of tokens.

local requests, last = {}, 0 ---@type string[], integer
local status, want ---@type number, string
local threads = {} ---@type table[]
right = 0

---@param thread table
function setup(thread) table.insert(threads, thread) end

---@param args string[]
function init(args)
  status, want = tonumber(args[1]), io.open(args[2]):read("*a")
  for token in io.lines(args[3]) do
    table.insert(requests, wrk.format(nil, nil, { Host = wrk.headers.Host, Authorization = "Bearer " .. token }))
  end
end

---@return string
function request()
  last = last % #requests + 1
  return requests[last]
end

---@param got integer
---@param body string
function response(got, _, body)
  -- An agent that loops on a refusal gets 429 for most of each minute.
  local expected = got == status or status == 403 and got == 429
  if expected and (body == want or body:find(want, 1, true)) then right = right + 1 end
end

---@param summary table
function done(summary)
  local e = summary.errors
  print("checked:", summary.requests, threads[1]:get("right"), e.connect + e.read + e.write + e.timeout, summary.duration)
end
