PRAGMA auto_vacuum = FULL;
PRAGMA user_version = 2;
BEGIN TRANSACTION;
CREATE TABLE calls (
        run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE, place INTEGER NOT NULL, parent INTEGER,
        name TEXT NOT NULL, role TEXT NOT NULL, ending TEXT NOT NULL, code INTEGER NOT NULL, message TEXT NOT NULL,
        seconds REAL NOT NULL, tokens_sent INTEGER, tokens_received INTEGER,
        input TEXT NOT NULL, streams TEXT NOT NULL, output BLOB NOT NULL, start REAL, details INTEGER,
        PRIMARY KEY (run, place)
    );
INSERT INTO "calls" VALUES(1,0,NULL,'Guide','RUN','EXITED',0,'',0.513106814999901,NULL,NULL,'{"question":"Umbrella?"}','[[2,62],[0,14]]',X'E286922077656174686572207B2263697479223A224F736C6F222C226E6578745F746F6B656E223A22E280A2E280A2E280A2E280A2E280A2E280A2227D0A5965732C2074616B65206F6E652E',0.0,0);
INSERT INTO "calls" VALUES(1,1,0,'Manners','CONTEXT','EXITED',0,'',5.72432200010553060565e-03,NULL,NULL,'','[[0,9]]',X'42652062726965662E',1.05337381362915039062e-01,0);
INSERT INTO "calls" VALUES(1,2,0,'tiny','MODEL','EXITED',0,'',4.99260789999880216782e-02,10,3,'[user] {"question":"Umbrella?"}

[system] You are one tool in a program. Do the task below, with the tools you are offered, and reply with its result alone.
Be brief.
Say what the weather is.','[[0,60]]',X'77656174686572207B2263697479223A20224F736C6F222C20226E6578745F746F6B656E223A2022E280A2E280A2E280A2E280A2E280A2E280A2227D',2.49917507171630859375e-01,45);
INSERT INTO "calls" VALUES(1,3,0,'Weather','CALLED','EXITED',0,'',1.07213971999954083003e-01,NULL,NULL,'{"city":"Oslo","next_token":"••••••"}','[[0,5]]',X'7261696E0A',0.328995943069458,0);
INSERT INTO "calls" VALUES(1,4,0,'Manners','CONTEXT','EXITED',0,'',7.77519999928699689917e-04,NULL,NULL,'','[[0,9]]',X'42652062726965662E',4.44428682327270507812e-01,0);
INSERT INTO "calls" VALUES(1,5,0,'tiny','MODEL','EXITED',0,'',2.55270829998153203632e-02,10,3,'[weather] rain
','[[0,14]]',X'5965732C2074616B65206F6E652E',4.52194929122924804687e-01,69);
CREATE TABLE forms (tool TEXT PRIMARY KEY, request TEXT NOT NULL);
INSERT INTO "forms" VALUES('["/fixture/work/guide.gpt", "guide"]','{"source": "/fixture/work/guide.gpt", "folder": "/fixture/work", "tool": "Guide", "input": "{\"question\":\"Umbrella?\"}", "variables": {}, "workspace": "/fixture/home/.local/share/gptstudio/workspaces/work-57873f2ad31081f9845c", "timeout": null, "defaultModel": "", "repositories": {}, "model": "", "environment": "", "gaps": []}');
CREATE TABLE pieces (run INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE, json TEXT NOT NULL);
INSERT INTO "pieces" VALUES(1,'[{},"/fixture/work/guide.gpt",{"title":"Guide","source":[1],"name":"Guide"},"You are one tool in a program. Do the task below, with the tools you are offered, and reply with its result alone.",{"text":[3],"kind":"built-in","from":null},{"title":"Manners","source":[1],"name":"Manners"},{"text":"Be brief.","kind":"context","from":[5]},"Say what the weather is.",{"text":[7],"kind":"prompt","from":[2]},[[4],[6],[8]],"{\"question\":\"Umbrella?\"}",{"role":"user","text":[10]},[[11]],{"type":"string","description":"Which city"},{"type":"string","description":"The page"},{"city":[13],"next_token":[14]},{"type":"object","properties":[15]},{"title":"Weather","source":[1],"name":"Weather"},{"name":"Weather","description":"","schema":[16],"from":[17]},[[18]],{"model":"tiny","service":"Box","prompt":[2],"settings":[0],"system":[9],"turns":[12],"tools":[19]},{"seconds":0.138},"You are one tool in a program. Do the task below, with the tools you are offered, and reply with its result alone.\nBe brief.\nSay what the weather is.",{"role":"system","content":[22]},{"role":"user","content":[10]},[[23],[24]],{"name":"Weather","parameters":[16]},{"type":"function","function":[26]},[[27]],{"include_usage":true},{"model":"tiny","messages":[25],"stream":true,"tools":[28],"stream_options":[29]},{"path":"/chat/completions","body":[30]},"{\"city\": \"Oslo\", \"next_token\": \"\u2022\u2022\u2022\u2022\u2022\u2022\"}",{"name":"weather","arguments":[32]},{"id":"same","function":[33]},[[34]],{"role":"assistant","content":"","tool_calls":[35]},{"message":[36],"finish_reason":"stop"},[[37]],{"prompt_tokens":10,"completion_tokens":3},{"choices":[38],"usage":[39]},{"body":[40]},{"id":"same","name":"weather","arguments":[32]},[[42]],{"text":"","reasoning":"","calls":[43],"stop":"complete","stopReason":"stop","firstTokenSeconds":null},{"model request":[20],"loading":[21],"model body sent":[31],"model body received":[41],"model reply":[44]},{"id":"same","name":"weather","arguments":[32],"result":"rain\n","isError":false},[[46]],{"type":"function"},[[0],[48]],{"protocol":"chat","model":"tiny","parts":[49],"context":""},{"role":"model","text":"","calls":[47],"original":[50]},[[11],[51]],{"model":"tiny","service":"Box","prompt":[2],"settings":[0],"system":[9],"turns":[52],"tools":[19]},{"seconds":0.0},{"type":"function","id":"same","function":[33]},[[55]],{"role":"assistant","content":"","tool_calls":[56]},{"role":"tool","tool_call_id":"same","content":"rain\n"},[[23],[24],[57],[58]],{"model":"tiny","messages":[59],"stream":true,"tools":[28],"stream_options":[29]},{"path":"/chat/completions","body":[60]},{"role":"assistant","content":"Yes, take one."},{"message":[62],"finish_reason":"stop"},[[63]],{"choices":[64],"usage":[39]},{"body":[65]},[],{"text":"Yes, take one.","reasoning":"","calls":[67],"stop":"complete","stopReason":"stop","firstTokenSeconds":0.02348389399980988},{"model request":[53],"loading":[54],"model body sent":[61],"model body received":[66],"model reply":[68]}]');
CREATE TABLE runs (
        id INTEGER PRIMARY KEY AUTOINCREMENT, started REAL NOT NULL, origin TEXT NOT NULL, request TEXT NOT NULL
    , environment TEXT NOT NULL DEFAULT '');
INSERT INTO "runs" VALUES(1,1.79878402979540729525e+09,'window','{"source": "/fixture/work/guide.gpt", "folder": "/fixture/work", "tool": "Guide", "input": "{\"question\":\"Umbrella?\"}", "variables": {}, "workspace": "/fixture/home/.local/share/gptstudio/workspaces/work-57873f2ad31081f9845c", "timeout": null, "defaultModel": "", "repositories": {}, "model": "", "environment": "", "gaps": []}','');
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('runs',1);
COMMIT;
