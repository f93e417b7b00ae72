package dev.steppe.system.console;

import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.system.harness.ApiTestClient;
import dev.steppe.system.harness.TestJobs;
import dev.steppe.system.harness.Waits;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.Keys;
import tools.jackson.databind.JsonNode;

/** The pages beside jobs and nodes, and what must hold on every page. */
class ConsolePagesTest extends ConsoleFixture {
    private static final String SERVICE = """
            network {
              port "http" {}
            }
            service {
              name = "storefront"
              port = "http"
              check {
                type     = "tcp"
                interval = "1s"
                timeout  = "1s"
              }
            }
            """;
    private static final String VOLUME = "volume \"data\" {\ntype = \"host\"\nsource = \"pantry\"\n}\n";

    @Test
    void aServiceShowsItsHealthAndItsIntentionsAreEdited() {
        run(job("store", "", SERVICE + task("main", IDLE, "")));
        browser.open("/ui/services");
        browser.awaitText("#services", "1 critical");
        browser.follow("storefront");
        browser.awaitText("#instances", "critical");

        browser.press("Add an intention");
        browser.fill("[name=source]", "crawler");
        browser.press("deny");
        browser.press("Add");

        browser.awaitText("#intentions", "crawler");
        assertThat(api.get("/v1/steppe/intention/crawler/storefront")
                        .path("Action")
                        .asString())
                .isEqualTo("deny");
        browser.pressAndConfirm("Delete");
        browser.awaitText("#intentions", "No intentions");
    }

    @Test
    void variablesAndKeysAreEditedWithoutOverwritingAnotherChange() {
        browser.open("/ui/variables?prefix=edited");
        browser.press("Add a variable");
        browser.fill("[name=path]", "edited/db");
        browser.fill("[aria-label='Name 1']", "password");
        browser.fill("[aria-label='Value 1']", "hunter2");
        browser.press("Save");
        browser.awaitText("#variables-list", "edited/db");
        assertThat(api.get("/v1/var/edited/db").at("/Items/password").asString())
                .isEqualTo("hunter2");

        browser.press("Open");
        browser.awaitText("dialog", "••••");
        api.post("/v1/var/edited/db", Map.of("Items", Map.of("password", "theirs")));
        browser.press("Save");
        assertThat(browser.awaitText("dialog", "Nothing was changed")).doesNotContain("theirs");
        browser.press("Cancel");

        browser.follow("Keys");
        browser.press("Add a key");
        browser.fill("[name=key]", "edited/a b");
        browser.paste("[name=value]", "grün");
        browser.press("Save");
        browser.follow("edited/");
        browser.press("Open");
        browser.paste("[name=value]", "blau");
        browser.press("Save");
        browser.awaitCount("dialog[open]", 0);
        assertThat(api.request("GET", "/v1/steppe/kv/edited/a%20b?raw", null).text())
                .isEqualTo("blau");
        browser.pressAndConfirm("Delete");
        browser.awaitText("#keys", "No keys");
    }

    @Test
    void aPolicyAndATokenAreMadeAndTheTokenIsRevoked() {
        browser.open("/ui/access?tab=policies");
        browser.press("Add a policy");
        browser.fill("[name=name]", "made-here");
        browser.press("Save");
        browser.awaitText("#policies", "made-here");

        browser.follow("Tokens");
        browser.press("Make a token");
        browser.fill("[name=name]", "for a script");
        browser.fill("[name=policies]", "made-here" + Keys.ENTER);
        ApiTestClient script = anonymous.withHeaders(Map.of("X-Nomad-Token", browser.awaitText("#secret", "-")));
        browser.press("Done");
        assertThat(script.request("GET", "/v1/jobs", null).status()).isEqualTo(200);

        browser.awaitText("#tokens tbody tr:first-child", "for a script");
        browser.pressAndConfirm("Delete");
        assertThat(script.request("GET", "/v1/jobs", null).status()).isEqualTo(403);
    }

    /** With {@code -Dconsole.screenshots=DIRECTORY}, it also saves a picture of each page. */
    @Test
    void everyPageShowsItsSubjectIsAccessibleFitsAPhoneAndOffersAReaderNoWrite() throws IOException {
        Map<String, List<String>> pages = furnish();
        List<Object> faults = new ArrayList<>();
        for (Map.Entry<String, List<String>> page : pages.entrySet()) {
            browser.open(page.getKey());
            browser.awaitText(page.getValue().getFirst(), page.getValue().getLast());
            browser.awaitCount(".loading", 0);
            browser.accessibilityViolations().forEach(it -> faults.add(page.getKey() + " " + it));
            photograph(page.getKey(), "light");
            browser.run("document.documentElement.dataset.theme = 'dark'");
            browser.accessibilityViolations("color-contrast", "link-in-text-block")
                    .forEach(it -> faults.add(page.getKey() + " in the dark " + it));
            browser.narrowly(() -> {
                Waits.until("the narrow layout", () -> Boolean.TRUE.equals(browser.run("return innerWidth < 400")));
                if (!Boolean.TRUE.equals(
                        browser.run(
                                "return document.documentElement.scrollWidth <= innerWidth && [...document.querySelectorAll('td:not(:empty)')].every((it) => it.checkVisibility())"))) {
                    faults.add(page.getKey() + " does not fit a phone, or hides a column");
                }
                photograph(page.getKey(), "phone");
            });
        }

        browser.signIn(tokenFor("looker", """
                namespace "*" {
                  policy = "read"
                  variables {
                    path "*" { capabilities = ["list"] }
                  }
                }
                node { policy = "read" }
                key_prefix "" { policy = "read" }
                service_prefix "" { policy = "read" }
                """, Map.of()));
        Set<String> harmless = Set.of(
                "",
                "Open",
                "Refresh",
                "Source",
                "JSON",
                "stdout",
                "stderr",
                "Go to the end",
                "Use an example",
                "Previous",
                "Next");
        for (String page : pages.keySet()) {
            browser.open(page);
            browser.awaitText(".account", "looker");
            browser.awaitCount(".loading", 0);
            browser.text("main button, main .button")
                    .lines()
                    .filter(label -> !harmless.contains(label) && !label.equals("Use another token"))
                    .forEach(label -> faults.add(page + " offers a reader " + label));
            if (browser.text("main").contains("could not be loaded")) {
                faults.add(page + " fails for a reader");
            }
        }
        assertThat(faults).isEmpty();
    }

    /** Each page, with where to look and what it must show there. */
    private static Map<String, List<String>> furnish() {
        api.post(
                "/v1/quota",
                Map.of(
                        "Name",
                        "modest",
                        "Limits",
                        List.of(Map.of("Region", "global", "RegionLimit", Map.of("CPU", 1000, "MemoryMB", 1024)))));
        api.post("/v1/namespace", Map.of("Name", "limited", "Quota", "modest"));
        api.register(TestJobs.service("counted", 1, IDLE).put("Namespace", "limited"));
        api.post("/v1/var/shown/db", Map.of("Items", Map.of("user", "shop")));
        api.post("/v1/steppe/kv/shown", "value");
        api.post("/v1/steppe/intention/*/ledger", Map.of("Action", "allow"));
        JsonNode volume = api.post(
                "/v1/volume/csi/pantry/create",
                Map.of(
                        "Volumes",
                        List.of(Map.of(
                                "Name",
                                "pantry",
                                "Type",
                                "host",
                                "RequestedCapabilities",
                                List.of(Map.of("AccessMode", "single-node-writer"))))));
        String id = "a_job_whose_name_is_much_too_long_for_one_line_of_a_narrow_screen";
        run(job(
                id,
                "",
                SERVICE + VOLUME + "update { max_parallel = 0 }\n"
                        + task("main", "echo hello; " + IDLE, "action \"list\" { command = \"ls\" }")));
        run(job("cron", "type = \"batch\"\nperiodic { cron = \"@daily\" }", task("main", "true", "")));
        run(
                "job \"etl\" {\ntype = \"batch\"\ngroup \"extract\" {\n%s}\ngroup \"clean\" {\nafter = [\"extract\"]\n%s}\ngroup \"load\" {\nafter = [\"extract\", \"clean\"]\n%s}\n}"
                        .formatted(task("main", "true", ""), task("main", IDLE, ""), task("main", "true", "")));
        JsonNode allocation = running(id);
        String job = "/ui/jobs/" + id;
        String node = "/ui/clients/" + allocation.path("NodeID").asString();

        Map<String, List<String>> pages = new LinkedHashMap<>();
        pages.put("/ui/", List.of("#attention", "Checks are failing"));
        pages.put("/ui/jobs", List.of("#jobs", "limited"));
        pages.put(job, List.of("#waiting", "storefront"));
        pages.put(job + "?tab=versions", List.of("#version-0", "current"));
        pages.put(job + "?tab=evaluations", List.of("#evaluations", "complete"));
        pages.put(job + "?tab=definition", List.of("#definition", "storefront"));
        pages.put("/ui/jobs/cron", List.of("#launches", "Next launch"));
        pages.put(
                "/ui/jobs/etl",
                List.of("#pipeline:has([aria-label$='load: not started, after extract and clean'])", "Order"));
        pages.put(pageOf(allocation), List.of("#task-0", "Started"));
        pages.put(pageOf(allocation) + "?tab=logs", List.of("#log", "hello"));
        pages.put(pageOf(allocation) + "?tab=files", List.of("#files", "alloc/"));
        pages.put(pageOf(allocation) + "?tab=terminal", List.of("#exec", "Run"));
        pages.put("/ui/clients", List.of("#nodes", "node-2"));
        pages.put(node, List.of("#allocations", id));
        pages.put(node + "?tab=attributes", List.of("#attributes", "kernel"));
        pages.put("/ui/services", List.of("#services", "storefront"));
        pages.put("/ui/services?name=storefront", List.of("#instances", "critical"));
        pages.put("/ui/services?tab=intentions", List.of("#intentions", "ledger"));
        pages.put("/ui/variables", List.of("#variables-list", "shown/db"));
        pages.put("/ui/variables?tab=keys", List.of("#keys", "shown"));
        pages.put("/ui/volumes", List.of("#volumes", "in use"));
        pages.put("/ui/volumes?id=" + volume.at("/Volumes/0/ID").asString(), List.of("#claims", "writes"));
        pages.put("/ui/namespaces", List.of("#quota-0", "20 MHz of 1 GHz"));
        pages.put("/ui/access", List.of("#tokens", "Bootstrap"));
        pages.put("/ui/access?tab=policies", List.of("#policies", "Policies"));
        pages.put("/ui/servers", List.of("#doctor", "ACLs are on"));
        pages.put("/ui/run?job=cron", List.of("#source", "cron"));
        pages.put(job + "?tab=usage", List.of("#usage-0:has(path[d^=M])", "32 reserved"));
        return pages;
    }

    private static void photograph(String page, String look) {
        String directory = System.getProperty("console.screenshots");
        if (directory != null) {
            String name = page.replaceAll("[0-9a-f-]{36}|_whose.*screen", "").replaceAll("\\W+", "-");
            browser.saveScreenshot(Path.of(directory, look + name + ".png"));
        }
    }
}
