package dev.steppe.cli.job;

import static dev.steppe.cli.terminal.JsonTableRows.text;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.terminal.CommandFailedException;
import dev.steppe.cli.terminal.TextTable;
import dev.steppe.model.json.Json;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "init", description = "Write an example of a job file.")
final class JobInitCommand extends ApiCommand {
    private static final String TEMPLATES = "nomad/job-templates/";
    private static final String EXAMPLE = """
    # Run this with `steppe job run`; `steppe job plan` shows first what would change.
    job "example" {
      # A group's tasks share a node and a network.
      group "cache" {
        count = 1

        # The node picks a free port, and forwards it to the container's.
        network {
          port "db" {
            to = 6379
          }
        }

        # `steppe service info redis` finds it, and a rollout waits for its check.
        service {
          name     = "redis"
          port     = "db"
          provider = "nomad"

          check {
            type     = "tcp"
            interval = "10s"
            timeout  = "2s"
          }
        }

        task "redis" {
          driver = "docker"

          config {
            image = "redis:7"
            ports = ["db"]
          }

          # In MHz and MB.
          resources {
            cpu    = 500
            memory = 256
          }
        }
      }
    }
    """;

    @Parameters(paramLabel = "FILE", description = "Default: example.nomad.hcl.", arity = "0..1")
    private String file = "example.nomad.hcl";

    @Option(names = "-short", description = "Leave out the comments.")
    private boolean brief;

    @Option(names = "-connect", hidden = true)
    private boolean connect;

    @Option(
            names = "-template",
            paramLabel = "<name>",
            description = "Write the item `template` of the variable nomad/job-templates/NAME.")
    private @Nullable String template;

    @Option(names = "-list-templates", description = "List those templates.")
    private boolean listTemplates;

    @Override
    protected int run(CommandContext context) throws IOException {
        if (connect) {
            throw new CommandFailedException("there is no example for -connect; leave it out");
        }
        if (listTemplates) {
            return context.showList(
                    context.client().get(ApiPath.of("vars").with("prefix", TEMPLATES)),
                    new TextTable().add("Template", it -> text(it, "Path").substring(TEMPLATES.length())));
        }
        String source = brief ? EXAMPLE.replaceAll("(?m)^ *#.*\n", "") : EXAMPLE;
        if (template != null) {
            source = text(
                    context.client()
                            .get(ApiPath.of("var/" + TEMPLATES + "{}", template))
                            .path("Items"),
                    "template");
            if (source.isEmpty()) {
                throw new CommandFailedException("the variable " + TEMPLATES + template + " has no item \"template\"");
            }
        }
        context.terminal().create(file, source);
        return context.showDone(Json.object().put("File", file), "Wrote " + file);
    }
}
