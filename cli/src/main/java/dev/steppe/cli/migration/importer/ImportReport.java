package dev.steppe.cli.migration.importer;

import dev.steppe.cli.command.CommandContext;
import dev.steppe.cli.terminal.TerminalPrinter;
import dev.steppe.cli.terminal.TextTable;
import dev.steppe.model.json.Json;
import dev.steppe.model.protocol.migration.ImportKey;
import dev.steppe.model.protocol.migration.ImportKind;
import dev.steppe.model.protocol.migration.ImportResult;
import dev.steppe.model.protocol.migration.ImportResult.Outcome;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** What an import did, and what it left out. It holds names and reasons, never an object's content. Threads can share it. */
final class ImportReport {
    private record Entry(String object, String reason) {}

    private final Map<ImportKind, Map<Outcome, Integer>> counts = new EnumMap<>(ImportKind.class);
    private final List<Entry> changes = new ArrayList<>();
    private final Set<Entry> leftOut = new LinkedHashSet<>();
    private final Set<Entry> notes = new LinkedHashSet<>();
    private final List<Entry> warnings = new ArrayList<>();

    synchronized void add(ImportKey key, ImportResult result) {
        count(key.kind(), result.outcome());
        result.warnings().forEach(warning -> warnings.add(new Entry(key.toString(), warning)));
        switch (result.outcome()) {
            case CREATED -> changes.add(new Entry(key.toString(), "create"));
            case UPDATED -> changes.add(new Entry(key.toString(), "update"));
            case KEPT -> leaveOut(key, result.reason() + "; -force overrides that");
            case REFUSED -> leaveOut(key, result.reason());
            case UNCHANGED -> {}
        }
    }

    synchronized void count(ImportKind kind, Outcome outcome) {
        counts.computeIfAbsent(kind, _ -> new EnumMap<>(Outcome.class)).merge(outcome, 1, Integer::sum);
    }

    synchronized void leaveOut(Object what, String why) {
        leftOut.add(new Entry(what.toString(), why));
    }

    /** Something to know about what was copied. */
    synchronized void note(Object what, String text) {
        notes.add(new Entry(what.toString(), text));
    }

    synchronized int show(CommandContext context, boolean dryRun) {
        ObjectNode json = Json.object().put("DryRun", dryRun);
        ArrayNode rows = json.putArray("Counts");
        counts.forEach((kind, by) -> rows.addObject()
                .put("Kind", kind.label())
                .put("Created", by.getOrDefault(Outcome.CREATED, 0))
                .put("Updated", by.getOrDefault(Outcome.UPDATED, 0))
                .put("Unchanged", by.getOrDefault(Outcome.UNCHANGED, 0))
                .put("LeftOut", by.getOrDefault(Outcome.KEPT, 0) + by.getOrDefault(Outcome.REFUSED, 0)));
        put(json, "Changes", "Action", changes);
        put(json, "Warnings", "Text", warnings);
        put(json, "Notes", "Text", notes);
        put(json, "LeftOut", "Reason", leftOut);
        return context.show(json, () -> print(context.printer(), dryRun, rows));
    }

    private void print(TerminalPrinter printer, boolean dryRun, ArrayNode rows) {
        if (!changes.isEmpty() && (dryRun || printer.verbose())) {
            printer.heading(dryRun ? "Plan" : "Changes");
            changes.forEach(change -> printer.line("  " + change.reason() + " " + change.object()));
        }
        TextTable table = new TextTable();
        List.of("Kind", "Created", "Updated", "Unchanged")
                .forEach(name -> table.add(name, row -> row.path(name).asString()));
        table.add("Left Out", row -> row.path("LeftOut").asString());
        printer.section(
                dryRun ? "A dry run: nothing was changed" : changes.isEmpty() ? "Nothing was changed" : "Imported",
                table,
                rows.valueStream().toList());
        if (printer.verbose()) {
            print(printer, "Warnings", warnings);
        } else if (!warnings.isEmpty()) {
            printer.line("\nWarnings from Steppe: %d. -verbose shows them.".formatted(warnings.size()));
        }
        print(printer, "Notes", notes);
        print(printer, "Left out", leftOut);
        if (leftOut.isEmpty()) {
            printer.line("\nNothing was left out.");
        }
    }

    private static void print(TerminalPrinter printer, String heading, Collection<Entry> entries) {
        if (!entries.isEmpty()) {
            printer.heading(heading);
            entries.forEach(entry -> printer.line(
                    "  " + entry.object() + ": " + entry.reason().strip().replace("\n", "\n    ")));
        }
    }

    private static void put(ObjectNode json, String list, String field, Collection<Entry> entries) {
        ArrayNode array = json.putArray(list);
        entries.forEach(entry -> array.addObject().put("Object", entry.object()).put(field, entry.reason()));
    }
}
