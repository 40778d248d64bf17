"""A coding agent's day, with the official MCP client: mcp_agent.py URL SECRET OODREL TOKEN_FILE."""

import asyncio
import json
import sys
from typing import Any

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

Answer = dict[str, Any]


async def call(client: Client, tool: str, refusal: str = "", **arguments: object) -> Answer:
    result = await client.call_tool(tool, arguments)
    answer: Answer = json.loads(result.content[0].text)
    assert result.is_error == bool(refusal) and answer.get("code", "") == refusal, (tool, answer)
    return answer


async def check_tools(client: Client) -> None:
    tools = {tool.name: tool.annotations for tool in (await client.list_tools()).tools}
    assert "approval_approve" not in tools and "workspace_allow" not in tools, tools.keys()
    assert tools["fs_search"].read_only_hint and tools["fs_delete"].destructive_hint
    assert not tools["compile"].read_only_hint and not tools["compile"].destructive_hint


async def change_the_tax(client: Client) -> None:
    [listed] = (await call(client, "workspace_list"))["workspaces"]
    workspace = listed["path"]
    [match] = (await call(client, "fs_search", workspace=workspace, pattern=r"multiply\(rate\)", glob="*.java"))["matches"]
    tax = {"workspace": workspace, "path": match["path"]}
    read = await call(client, "fs_read", **tax, **{"from": match["line"], "to": match["line"]})
    await call(client, "fs_edit", **tax, old="multiply(rate)", new="multiply(rate).add(附加费)", expect=read["sha256"])

    [error] = (await call(client, "compile", "compile_failed", workspace=workspace))["diagnostics"]
    assert (error["file"], error["line"], error["column"]) == (match["path"], match["line"], 42), error
    await call(client, "fs_edit", **tax, old="附加费", new="BigDecimal.ONE")
    print((await call(client, "compile", workspace=workspace))["message"])

    [platform] = (await call(client, "fs_list", workspace=workspace, glob="platform/**/*.java"))["files"]
    refused = await call(client, "fs_edit", "guardrail", workspace=workspace, path=platform["path"], old="class Platform", new="final class Platform")
    assert "platform-is-read-only" in refused["message"], refused
    [contract] = (await call(client, "fs_list", workspace=workspace, glob="Calculation.java"))["files"]
    refused = await call(client, "fs_delete", "guardrail", workspace=workspace, path=contract["path"])
    assert refused["findings"][0]["rule"] == "domain-only-grows", refused

    held = await call(client, "deploy", workspace=workspace, release="v2")
    assert held["outcome"] == "awaiting_approval", held
    print("held for approval")
    while (await call(client, "approval_list"))["approvals"][0]["state"] != "approved":
        await asyncio.sleep(0.1)


async def main(url: str, secret: str, oodrel: str, token_file: str) -> None:
    async with httpx2.AsyncClient(headers={"Authorization": f"Bearer {secret}"}, timeout=300, trust_env=False) as http:
        async with Client(streamable_http_client(f"{url}/mcp", http_client=http)) as client:
            await check_tools(client)
            await change_the_tax(client)
    async with Client(StdioServerParameters(command=oodrel, args=["mcp", "--host", url, "--token-file", token_file])) as client:
        await check_tools(client)
        await call(client, "release_activate", release="v2")
        assert (await call(client, "selfcheck"))["ok"]


asyncio.run(main(*sys.argv[1:]))
