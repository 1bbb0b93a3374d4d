"""Print standard input if Cordon allows it, and otherwise what the agent should be told."""
import json, os, sys, urllib.request

text = sys.stdin.buffer.read().decode()
url = os.environ.get("CORDON_URL", "http://127.0.0.1:8787") + "/v1/scan"
headers = {"Content-Type": "application/json", "Authorization": "Bearer " + os.environ.get("CORDON_TOKEN", "")}
request = urllib.request.Request(url, json.dumps({"text": text}).encode(), headers)
with urllib.request.urlopen(request, timeout=600) as response:  # a refusal raises, so nothing passes
    result = json.load(response)
sys.stdout.buffer.write((result.get("sanitized", text) if result["allowed"] else result["notice"]).encode())
