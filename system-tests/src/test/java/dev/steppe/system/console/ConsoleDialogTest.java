package dev.steppe.system.console;

import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.system.harness.TestJobs;
import dev.steppe.system.harness.Waits;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.Keys;
import tools.jackson.databind.JsonNode;

/** A dialog says what will happen, and then does that. */
class ConsoleDialogTest extends ConsoleFixture {
    @Test
    void aDrainPreviewStaysLiveRecoversAndIsCheckedAgainOnConfirming() {
        run(job("report", "type = \"batch\"", task("main", IDLE, "")));
        JsonNode report = running("report");
        String node = "/v1/node/" + report.path("NodeID").asString();
        String pin =
                "constraint {\nattribute = \"${node.unique.name}\"\nvalue = %s\n}".formatted(report.path("NodeName"));
        browser.open("/ui/clients/" + report.path("NodeID").asString());
        browser.block("*/what-if*");
        browser.press("Drain");
        browser.awaitText("#what-if", "There is no preview");
        browser.block();
        browser.awaitText("#what-if", "There is room");
        assertThat(browser.text("dialog")).contains("Batch work stays until it finishes or the deadline comes");

        try {
            // A hidden tab asks nothing, so the click comes before the preview can catch up.
            browser.run("Object.defineProperty(document, 'hidden', { value: true, configurable: true })");
            run(job("pinned", pin, task("main", IDLE, "")));
            running("pinned");
            boolean stale = browser.text("#what-if").contains("There is room");
            browser.press(stale ? "Drain" : "Cancel");
            if (stale) {
                browser.awaitText("dialog", "Nothing was drained");
                browser.press("Cancel");
            }
            assertThat(api.get(node).path("Drain").asBoolean()).isFalse();

            browser.reload();
            browser.press("Drain");
            browser.awaitText("#what-if", "1 allocation would have no room");
            api.call("DELETE", "/v1/job/pinned?purge=true", null);
            browser.awaitText("#what-if", "There is room");
            browser.press("Drain");
            browser.press("Change the deadline");
            browser.click("dialog option[value='600000000000']");
            browser.press("Drain");
            Waits.until(
                    "the new deadline",
                    () -> api.get(node).at("/DrainStrategy/Deadline").asLong(0) == 600_000_000_000L);
        } finally {
            api.post(node + "/drain", Map.of("MarkEligible", true));
            api.post(node + "/eligibility", Map.of("Eligibility", "eligible"));
        }
    }

    @Test
    void aDispatchCarriesItsInputAndAStopTakesTheLaunchesOnlyIfAskedTo() {
        String parameterized =
                "type = \"batch\"\nparameterized {\npayload = \"required\"\nmeta_required = [\"who\"]\n}";
        run(job(
                "greet",
                parameterized,
                task("main", "echo $NOMAD_META_who $(cat local/in); " + IDLE, "dispatch_payload { file = \"in\" }")));
        browser.open("/ui/jobs?kind=parameterized");
        browser.follow("greet");
        browser.press("Dispatch");
        browser.fill("[name=who]", "you");
        browser.paste("[name=payload]", "grün");
        browser.press("Dispatch");
        browser.awaitText("#launches", "1 running");
        String launch = URLEncoder.encode(browser.text("#launches tbody a"), StandardCharsets.UTF_8);

        browser.press("Stop");
        browser.awaitText("dialog", "Launches that are under way run to their end");
        browser.press("Stop");
        browser.awaitText(".heading .badge", "stopped");
        assertThat(browser.run("return document.activeElement.tagName")).isNotEqualTo("BODY");
        assertThat(api.get("/v1/job/" + launch).path("Stop").asBoolean()).isFalse();
        browser.pressAndConfirm("Start");
        browser.press("Stop");
        browser.click("dialog [type=checkbox]");
        browser.press("Stop");

        JsonNode stopped = api.awaitAllocations(launch, "complete", 1).getFirst();
        browser.open(pageOf(stopped) + "?tab=logs");
        browser.awaitText("#log", "you grün");
        assertThat(browser.text("#logs .badge")).isEqualTo("ended");
    }

    @Test
    void finishedAndStoppedJobsRunAgainAndARevertSaysThatItStops() {
        run(job("chore", "type = \"batch\"", task("main", "true", "")));
        browser.open("/ui/jobs/chore");
        browser.pressAndConfirm("Run again");
        api.awaitAllocations("chore", "complete", 2);

        browser.follow("Edit");
        browser.press("Plan");
        browser.awaitText("#plan", "This job has finished");
        browser.press("Run again");
        api.awaitAllocations("chore", "complete", 3);

        browser.follow("Versions");
        browser.press("Revert to version 1");
        browser.awaitText("dialog", "this stops the job");
        browser.press("Revert to version 1");
        browser.awaitText(".heading .badge", "stopped");
        browser.follow("Edit");
        browser.press("Plan");
        browser.awaitText("#plan", "this starts it");
        browser.press("Run");
        api.awaitAllocations("chore", "complete", 4);
    }

    @Test
    void aServiceThatHasFailedForGoodRunsAgain() {
        String once = "restart { attempts = 0 }\nreschedule {\nattempts = 0\nunlimited = false\n}\n";
        run(job("doomed", "", once + task("main", "exit 1", "")));
        browser.open("/ui/jobs/doomed");
        browser.pressAndConfirm("Run again");
        api.awaitAllocations("doomed", "failed", 2);
    }

    @Test
    void aRefusalGivesItsTrueReason() {
        run(job("guarded", "", task("main", IDLE, "")));
        browser.open(pageOf(running("guarded")) + "?tab=files&path=main/secrets");
        assertThat(browser.awaitText("#files", "No token can read this")).doesNotContain("another token");

        browser.signIn(operator);
        String brief = tokenFor("brief", "node { policy = \"read\" }", Map.of("ExpirationTTL", "1s"));
        browser.run("sessionStorage.setItem('steppe.token', arguments[0])", brief);
        browser.awaitText("main", "Your token has expired");

        browser.run("sessionStorage.clear()");
        browser.click("[aria-label=Search]");
        browser.fill("[role=combobox]", "guarded");
        browser.awaitText("dialog", "Sign in to see this");
    }

    @Test
    void searchFindsByNameAndIdDropsStaleResultsAndClosesByTouch() {
        api.register(TestJobs.service("Billing-ID", 1, IDLE).put("Name", "Invoices"));
        api.register(TestJobs.service("other", 0, IDLE));
        String allocation = running("Billing-ID").path("ID").asString();
        browser.open("/ui/allocations/" + allocation.substring(0, 8) + "?tab=logs");
        browser.awaitText("#logs", "main");
        assertThat(browser.address()).isEqualTo("/ui/allocations/" + allocation + "?tab=logs");

        browser.click("[aria-label=Search]");
        browser.fill("[role=combobox]", "other");
        browser.awaitText("#results", "other");
        browser.fill("[role=combobox]", "INVOI");
        browser.awaitText("#results", "Billing-ID");
        browser.fill("[role=combobox]", "other");
        browser.awaitText("#results", "other");
        browser.block("*/v1/steppe/jobs*");
        browser.fill("[role=combobox]", "billing-id" + Keys.ENTER);
        assertThat(browser.awaitText("#results", "could not be loaded")).doesNotContain("other");
        assertThat(browser.address()).contains(allocation);
        browser.block();
        browser.type(Keys.ENTER);
        browser.awaitText("h1", "Billing-ID");

        browser.click("[aria-label=Search]");
        browser.click("[aria-label='Close the dialog']");
        browser.awaitCount("dialog[open]", 0);
    }
}
