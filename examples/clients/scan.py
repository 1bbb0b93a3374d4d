"""Print standard input if Cordon allows it, and otherwise what the agent should be told."""

import json
import os
import sys
import urllib.request

text = sys.stdin.buffer.read().decode()
url = os.environ.get("CORDON_URL", "http://127.0.0.1:8787") + "/v1/scan"
token = os.environ.get("CORDON_TOKEN", "")
headers = {"Content-Type": "application/json", "Authorization": f"Bearer {token}"}
request = urllib.request.Request(url, json.dumps({"text": text}).encode(), headers)
with urllib.request.urlopen(request, timeout=600) as response:  # a refusal raises: nothing passes
    result = json.load(response)
output = result.get("sanitized", text) if result["allowed"] else result["notice"]
sys.stdout.buffer.write(output.encode())
