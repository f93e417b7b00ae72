package dev.steppe.system.console;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.system.harness.ApiTestClient;
import dev.steppe.system.harness.TestIdentityProvider;
import dev.steppe.system.harness.TestJobs;
import dev.steppe.system.harness.Waits;
import java.io.IOException;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.Keys;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

class ConsoleTest extends ConsoleFixture {
    @Test
    void aJobIsCorrectedPlannedRunAndThenRolledOutPromotedAndReverted() {
        browser.open("/ui/run");
        browser.edit("source", SHOP.replace("count", "conut"));
        browser.press("Plan");
        assertThat(browser.awaitText("#mistakes", "did you mean \"count\"")).contains("Line 3");
        assertThat(browser.count(".mistake[data-line='3']")).isOne();

        browser.edit("source", SHOP);
        browser.press("Plan");
        assertThat(browser.awaitText("#plan", "2 to create")).contains("Everything has room");
        assertThat(api.request("GET", "/v1/job/shop", null).status()).isEqualTo(404);
        browser.press("Run");
        browser.awaitText("#rollout", "successful");

        browser.follow("Definition");
        browser.awaitText("#definition", SHOP);
        browser.follow("Status");
        submitShop("two");
        browser.awaitText("#rollout", "1 of 2 healthy");
        browser.awaitText("#allocations", "canary");
        browser.pressAndConfirm("Promote");
        assertThat(browser.awaitText("#rollout", "successful")).contains("version 1");

        submitShop("three");
        browser.awaitText("#rollout", "version 2");
        browser.pressAndConfirm("Fail");
        browser.awaitText("#rollout .badge", "failed");

        browser.follow("Versions");
        browser.awaitText("#version-2", "Env[RELEASE]: two → three");
        browser.pressAndConfirm("Revert to version 1");
        browser.awaitText("#version-3", "Env[RELEASE]: three → two");
    }

    @Test
    void aJobsDescriptionIsTextAndOnlyItsWebLinksCanBeFollowed() {
        ObjectNode job = TestJobs.service("described", 0, IDLE);
        var links = job.putObject("UI").put("Description", "<b>bold</b>").putArray("Links");
        links.addObject().put("Label", "Docs").put("URL", "https://example.test/docs");
        links.addObject().put("Label", "Trap").put("URL", "javascript:alert(1)//https://");
        api.register(job);

        browser.open("/ui/jobs/described");

        assertThat(browser.awaitText("#about", "<b>bold</b>")).contains("Trap: javascript:");
        assertThat(browser.count("#about a")).isOne();
        assertThat(browser.count("#about a[href='https://example.test/docs'][rel~=noopener]"))
                .isOne();
    }

    @Test
    void aPlanIsNotRunOnceItsJobHasChanged() {
        api.register(TestJobs.service("moving", 0, IDLE));
        browser.open("/ui/run?job=moving");
        browser.press("Plan");
        browser.awaitText("#plan", "An update");
        api.post("/v1/job/moving/scale", TestJobs.scaleTo(1, 0));

        browser.press("Run");

        browser.awaitText("#plan", "nothing was run");
        assertThat(countOf("moving")).isOne();
    }

    @Test
    void scalingStartsAllocationsAndIsCharted() {
        api.register(TestJobs.service("growing", 1, IDLE));
        browser.open("/ui/jobs/growing");

        browser.press("Scale");
        browser.fill("[name=count]", "3");
        browser.fill("[name=reason]", "a busy morning" + Keys.ENTER);

        browser.awaitText("#groups", "3 running");
        assertThat(browser.awaitText("#scaling-events", "1 → 3")).contains("a busy morning");
        browser.awaitCount("#count svg[aria-label$='1, then 3']", 1);
    }

    @Test
    void aScaleThatLostARaceShowsWhatChangedAndChangesNothing() {
        long shown = api.register(TestJobs.service("contested", 1, IDLE))
                .path("JobModifyIndex")
                .asLong();
        browser.open("/ui/jobs/contested@default");
        browser.press("Scale");
        assertThat(browser.text("#shown-index")).isEqualTo(Long.toString(shown));
        browser.fill("[name=count]", "3");
        api.post("/v1/job/contested/scale", TestJobs.scaleTo(2, shown));
        browser.awaitText("#scaling-events", "1 → 2");

        browser.press("Scale");

        browser.awaitText("#conflict", "Count: 1 → 2");
        assertThat(countOf("contested")).isEqualTo(2);
        browser.press("Scale to 3 anyway");
        browser.awaitCount("dialog[open]", 0);
        assertThat(countOf("contested")).isEqualTo(3);
    }

    @Test
    void anAllocationShowsItsEventsUsageFilesAndLogsAsTheyAreWritten() throws IOException {
        Path feed = Files.writeString(sandbox.path("feed"), "first line\n");
        api.register(TestJobs.service("talker", 1, "echo a complaint >&2; exec tail -f " + feed));
        browser.open("/ui/allocations/" + running("talker").path("ID").asString());
        assertThat(browser.awaitText("#task-0", "of 32 MiB")).contains("Started");
        browser.awaitText("#placement", "nodes");

        browser.follow("Logs");
        browser.awaitText("#log", "first line");
        Files.writeString(feed, "\u001b[32mzweite Zeile: grün\u001b[0m\n", StandardOpenOption.APPEND);
        assertThat(browser.awaitText("#log", "grün")).isEqualTo("first line\nzweite Zeile: grün\n");
        browser.press("stderr");
        assertThat(browser.awaitText("#log", "a complaint")).doesNotContain("first line");

        List.of("Files", "alloc/", "logs/", "main.stderr.0").forEach(browser::follow);
        browser.awaitText("#files pre", "a complaint");
    }

    @Test
    void aDrainIsPreviewedBeforeAnythingMoves() {
        api.register(TestJobs.service("mover", 1, IDLE));
        JsonNode mover = running("mover");
        String name = mover.path("NodeName").asString();
        String node = "/v1/node/" + mover.path("NodeID").asString();
        ObjectNode pinned = TestJobs.service("pinned", 1, IDLE);
        pinned.putArray("Constraints")
                .addObject()
                .put("LTarget", "${node.unique.name}")
                .put("Operand", "=")
                .put("RTarget", name);
        api.register(pinned);
        running("pinned");
        browser.open("/ui/clients/" + mover.path("NodeID").asString());
        browser.awaitText("#allocations", "pinned");

        browser.press("Drain");

        assertThat(browser.awaitText("#what-if", "1 allocation would have no room"))
                .contains("1 of pinned.web")
                .containsPattern("mover\\.web\\[0]\\s+moves\\s+(?!" + name + ")node-");
        assertThat(api.get(node).path("SchedulingEligibility").asString()).isEqualTo("eligible");

        try {
            browser.press("Drain anyway");
            Waits.until(
                    "the drain",
                    () -> api.get(node).path("SchedulingEligibility").asString().equals("ineligible"));
        } finally {
            api.post(node + "/drain", Map.of("MarkEligible", true));
            api.post(node + "/eligibility", Map.of("Eligibility", "eligible"));
        }
    }

    @Test
    void workThatWaitsAppearsByItselfAndIsExplained() {
        browser.open("/ui/");
        browser.awaitText("#control-plane", "leader");
        ObjectNode giant = TestJobs.service("giant", 1, IDLE);
        ((ObjectNode) giant.at("/TaskGroups/0/Tasks/0/Resources")).put("MemoryMB", 100_000_000);

        api.register(giant);

        assertThat(browser.awaitText("#waiting", "giant")).contains("2 nodes out of memory");
        browser.follow("giant");
        assertThat(browser.awaitText("#waiting", "Nearest misses")).contains("lacks", "Lower the memory");
        api.call("DELETE", "/v1/job/giant?purge=true", null);
        browser.awaitText("main", "Not found");
    }

    @Test
    void aCrashIsExplainedWithItsLastLogLinesAsText() {
        String markup = "<img/src=x/onerror=window.ran=1>";
        api.register(TestJobs.service("crasher", 1, "echo '" + markup + "' >&2; exit 3"));

        browser.open("/ui/jobs/crasher");

        assertThat(browser.awaitText("#waiting #problems", markup)).contains("web: ", "Last lines of stderr");
        assertShownAsText("#problems pre", markup, browser.text("#problems a:first-child"));
        browser.awaitText("h1", "web[0]");
        api.call("DELETE", "/v1/job/crasher?purge=true", null);
    }

    @Test
    void markupInNamesMetadataAndLogsStaysText() {
        String markup = "<b/><img/src=x/onerror=\"window.ran=1\">@&amp;?#%";
        ObjectNode job = TestJobs.service(markup, 1, "echo \"$NOMAD_META_note\"; " + IDLE);
        job.putObject("Meta").put("note", "note: " + markup);
        api.register(job);
        running(URLEncoder.encode(markup, UTF_8));

        browser.open("/ui/jobs");
        browser.fill("[type=search]", markup);
        browser.awaitCount("#jobs tbody tr", 1);
        assertShownAsText("#jobs", markup, markup);
        assertShownAsText("h1", markup, "web[0]");
        assertShownAsText("#details", "note: " + markup, "Logs");
        assertShownAsText("#log", "note: " + markup, "Overview");
    }

    @Test
    void theBrowserItselfRefusesToMakeMarkupOfText() {
        browser.open("/ui/");

        Object outcome = browser.run("try { document.body.innerHTML = '<i>'; } catch (error) { return error.name; }");

        assertThat(outcome).isEqualTo("TypeError");
        assertThat(browser.takeErrors()).anyMatch(error -> error.contains("TrustedHTML"));
        assertThat(anonymous.request("GET", "/ui/", null).headers().firstValue("Content-Security-Policy"))
                .hasValueSatisfying(policy ->
                        assertThat(policy).contains("default-src 'none'").doesNotContain("unsafe"));
    }

    @Test
    void onlyTheConsolesOwnFilesAreServed() {
        ApiTestClient.Reply script = anonymous.request("GET", "/ui/static/main.js", null);
        ApiTestClient revalidating = anonymous.withHeaders(
                Map.of("If-None-Match", script.headers().firstValue("ETag").orElseThrow()));

        assertThat(revalidating.request("GET", "/ui/static/main.js", null).status())
                .isEqualTo(304);
        assertThat(anonymous
                        .request("GET", "/ui/static/ConsoleFile.class", null)
                        .status())
                .isEqualTo(404);
        assertThat(anonymous.request("POST", "/ui/", "").status()).isEqualTo(405);
        assertThat(anonymous.request("GET", "/ui", null).headers().firstValue("Location"))
                .hasValue("/ui/");
    }

    @Test
    void theAddressesThatNomadUiOpensFindTheirJobs() {
        api.post("/v1/namespace", Map.of("Name", "elsewhere"));
        api.register(TestJobs.service("cron/run@noon", 0, IDLE).put("Namespace", "elsewhere"));

        for (String query : List.of("", "?namespace=elsewhere")) {
            browser.open("/ui/jobs/cron/run@noon" + query);

            browser.awaitText("#groups", "web");
            assertThat(browser.text("h1")).isEqualTo("cron/run@noon");
        }
    }

    @Test
    void aLongListComesInPages() {
        IntStream.range(100, 155).forEach(number -> api.register(TestJobs.service("many-" + number, 0, IDLE)));
        browser.open("/ui/jobs?search=MANY-");
        browser.awaitCount("#jobs tbody tr", 50);

        browser.press("Next");

        browser.awaitCount("#jobs tbody tr", 5);
        assertThat(browser.text("#jobs")).contains("many-150", "many-154");
        assertThat(browser.run("return document.activeElement.id")).isEqualTo("jobs");
        browser.follow("many-150");
        browser.awaitText("h1", "many-150");
        browser.back();
        browser.awaitText("#jobs", "many-154");
        browser.reload();
        browser.awaitText("#jobs", "many-154");
    }

    @Test
    void theKeyboardAloneFindsAJobAndSwitchesTheTheme() {
        api.register(TestJobs.service("needle", 0, IDLE));
        browser.open("/ui/");
        browser.awaitText("h1", "Overview");
        String background = "return getComputedStyle(document.body).backgroundColor";
        Object before = browser.run(background);

        browser.type("t", "g", "n");
        browser.awaitText("#nodes", "node-2");
        browser.type("/", "eedl", Keys.ENTER);

        browser.awaitText("h1", "needle");
        assertThat(browser.run(background)).isNotEqualTo(before);
    }

    @Test
    void aTokenShowsOnlyWhatItMayReadAndAOneTimeTokenSignsIn() {
        api.post("/v1/namespace", Map.of("Name", "team"));
        api.register(TestJobs.service("theirs", 1, IDLE).put("Namespace", "team"));
        api.register(TestJobs.service("secret", 1, IDLE));
        running("secret");
        String rules = "namespace \"team\" { policy = \"read\" }\nnode { policy = \"read\" }";
        api.post("/v1/acl/policy/reader", Map.of("Name", "reader", "Rules", rules));
        String reader = api.post("/v1/acl/token", Map.of("Type", "client", "Policies", List.of("reader")))
                .path("SecretID")
                .asString();
        String oneTime = api.post("/v1/acl/token/onetime", null)
                .at("/OneTimeToken/OneTimeSecretID")
                .asString();

        try {
            browser.open("/ui/settings/tokens");
            browser.press("Sign out");
            browser.follow("Jobs");
            browser.awaitText("main", "Sign in to see this");
            browser.follow("Sign in");
            browser.fill("[name=secret]", "00000000-0000-0000-0000-000000000000" + Keys.ENTER);
            browser.awaitCount("#sign-in [role=alert]", 1);

            browser.signIn(reader);
            browser.awaitText("#node-map", "theirs");
            assertThat(anonymous
                            .withHeaders(Map.of("X-Nomad-Token", reader))
                            .get("/v1/steppe/overview")
                            .findValuesAsString("JobID"))
                    .containsOnly("theirs");
            browser.open("/ui/jobs/theirs?namespace=team");
            browser.awaitText("#groups", "web");
            assertThat(browser.text("main button")).doesNotContain("Scale");
        } finally {
            browser.open("/?ott=" + oneTime);
        }
        browser.awaitText(".account", "Bootstrap");
        assertThat(browser.address()).isEqualTo("/ui/");
    }

    @Test
    void someoneSignsInThroughAProviderAndGetsJustTheRoleOfTheirGroup() {
        try (TestIdentityProvider provider = new TestIdentityProvider()) {
            Map<String, Object> config = provider.config(api.address() + "/ui/settings/tokens");
            api.post(
                    "/v1/acl/auth-method",
                    Map.of(
                            "Name",
                            "corp",
                            "Type",
                            "OIDC",
                            "TokenLocality",
                            "local",
                            "MaxTokenTTL",
                            "1h",
                            "Config",
                            config));
            api.post("/v1/acl/policy/sso", Map.of("Rules", "node { policy = \"read\" }"));
            for (String group : List.of("support", "finance")) {
                api.post("/v1/acl/role", Map.of("Name", group + "-role", "Policies", List.of(Map.of("Name", "sso"))));
                api.post(
                        "/v1/acl/binding-rule",
                        Map.of(
                                "AuthMethod",
                                "corp",
                                "Selector",
                                group + " in list.groups",
                                "BindType",
                                "role",
                                "BindName",
                                group + "-role"));
            }
            browser.open("/ui/settings/tokens?code=planted&state=planted");
            browser.awaitText("#sso", "did not begin that sign-in");

            browser.press("Sign in with corp");
            browser.paste("[name=claims]", "{\"groups\": [\"support\", \"chess\"]}");
            List<String> _ = browser.takeErrors(); // the provider's page asks the internet for a font
            browser.fill("[name=username]", "ada" + Keys.ENTER);
            browser.follow("OIDC-corp");

            assertThat(browser.awaitText("#token", "support-role"))
                    .doesNotContain("finance")
                    .contains("client");
            assertThat(browser.address()).doesNotContain("code=");
            ApiTestClient ada = anonymous.withHeaders(
                    Map.of("X-Nomad-Token", (String) browser.run("return sessionStorage.getItem('steppe.token')")));
            assertThat(ada.request("GET", "/v1/nodes", null).status()).isEqualTo(200);
            assertThat(ada.request("GET", "/v1/jobs", null).status()).isEqualTo(403);
        } finally {
            browser.signIn(api.headers().get("X-Nomad-Token"));
        }
    }

    private static void submitShop(String release) {
        run(SHOP.replace("\"one\"", "\"" + release + "\""));
    }

    private static void assertShownAsText(String selector, String markup, String nextLink) {
        browser.awaitText(selector, markup);
        assertThat(browser.count("main img")).isZero();
        assertThat(browser.run("return window.ran")).isNull();
        browser.follow(nextLink);
    }
}
