package dev.steppe.cli.migration.importer;

import dev.steppe.cli.client.ApiClient;
import dev.steppe.cli.client.ApiPath;
import dev.steppe.cli.client.ApiRequestException;
import dev.steppe.cli.client.BlockingQueryWatcher;
import dev.steppe.cli.terminal.TerminalPrinter;
import dev.steppe.cli.terminal.TextColour;
import dev.steppe.model.Limits;
import dev.steppe.model.json.Json;
import dev.steppe.model.protocol.migration.ImportKey;
import dev.steppe.model.protocol.migration.ImportRequest;
import dev.steppe.model.protocol.migration.ImportResult;
import dev.steppe.model.protocol.migration.ImportResult.Outcome;
import dev.steppe.model.protocol.migration.ImportedObject;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Gatherers;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * Reads a source's objects a few at a time, and sends them to Steppe in batches. It keeps no file: the schedulers know what
 * earlier runs wrote, and each request can be sent again.
 */
final class ImportRun {
    static final ApiPath ROUTE = ApiPath.of("steppe/import");

    /** As many connections as the JDK keeps open to one server, and far fewer than Nomad and Consul allow one client. */
    static final int READERS = 5;

    private static final int BATCH_OBJECTS = 500;
    private static final int BATCH_BYTES = 2 << 20;
    private static final Duration MAX_OUTAGE = Duration.ofMinutes(1);
    private static final Duration PROGRESS_INTERVAL = Duration.ofSeconds(2);

    private record Ready(ImportedObject object, List<ImportKey> needs, int bytes) {}

    final ImportReport report = new ImportReport();

    private final ApiClient steppe;
    private final TerminalPrinter printer;
    private final boolean dryRun;
    private final boolean force;
    private final Set<String> listed = new HashSet<>();
    private final Map<ImportKey, Outcome> outcomes = new HashMap<>();
    /** What a dry run would have written, of the kinds that others need. */
    private final Map<ImportKey, Ready> planned = new HashMap<>();

    /** The IDs of what earlier runs wrote from this Nomad. */
    final Set<String> importedBefore = new HashSet<>();

    private volatile boolean sourceFailed;
    private long lastProgress;

    ImportRun(ApiClient steppe, TerminalPrinter printer, boolean dryRun, boolean force) {
        this.steppe = steppe;
        this.printer = printer;
        this.dryRun = dryRun;
        this.force = force;
    }

    /** Waits out a short outage, such as a change of leader. */
    <T> T patiently(Supplier<T> request) {
        long started = System.nanoTime();
        for (boolean told = false; ; told = true) {
            try {
                return request.get();
            } catch (ApiRequestException error) {
                if (!error.isTransient() || System.nanoTime() - started > MAX_OUTAGE.toNanos()) {
                    throw error;
                } else if (!told) {
                    printer.step(TextColour.YELLOW, "Trying again for up to a minute: " + error.getMessage());
                }
                BlockingQueryWatcher.pause(Duration.ofMillis(500));
            }
        }
    }

    /** Reads from a source. If it refuses, the report says so, and the import goes on without it. */
    <T> Optional<T> read(Object what, Supplier<T> request) {
        try {
            return Optional.of(patiently(request));
        } catch (SourceObject.LeftOutException e) {
            report.leaveOut(what, String.valueOf(e.getMessage()));
        } catch (ApiRequestException error) {
            if (error.isTransient()) {
                throw error;
            } else if (error.isForbidden()) {
                report.leaveOut(what, "the source's token may not read this");
            } else if (error.isNotFound()) {
                report.leaveOut(what, "the source does not have it");
            } else {
                sourceFailed = true;
                report.leaveOut(what, "the source answered: " + error.getMessage());
            }
        }
        return Optional.empty();
    }

    /** Whether a source failed to give something that a later run may get. */
    boolean sourceFailed() {
        return sourceFailed;
    }

    /** Whether a source listed the object with this {@link ImportKey#id}. */
    boolean wasListed(String id) {
        return listed.contains(id);
    }

    void copy(String source, String title, List<SourceObject> objects) {
        List<SourceObject> distinct = new ArrayList<>();
        for (SourceObject object : objects) {
            if (listed.add(object.key().id())) {
                distinct.add(object);
            } else {
                report.leaveOut(object.key() + " from " + source, "this run has already copied another of that name");
            }
        }
        List<Ready> batch = new ArrayList<>();
        int bytes = 0;
        int done = 0;
        lastProgress = System.nanoTime();
        var reads = distinct.stream()
                .gather(Gatherers.mapConcurrent(READERS, it -> read(it.key(), () -> ready(it))))
                .iterator();
        for (SourceObject object : distinct) {
            Optional<Ready> ready = reads.next().filter(this::hasWhatItNeeds);
            if (ready.isPresent()) {
                batch.add(ready.get());
                bytes += ready.get().bytes();
            } else {
                outcomes.put(object.key(), Outcome.REFUSED);
                report.count(object.key().kind(), Outcome.REFUSED);
            }
            if (++done == distinct.size() || batch.size() == BATCH_OBJECTS || bytes >= BATCH_BYTES) {
                send(source, batch);
                batch.clear();
                bytes = 0;
            }
            progress(title, done, distinct.size());
        }
    }

    void progress(String title, int done, int total) {
        if (done == total || System.nanoTime() - lastProgress > PROGRESS_INTERVAL.toNanos()) {
            printer.step(TextColour.PLAIN, "%s: %d of %d".formatted(title, done, total));
            lastProgress = System.nanoTime();
        }
    }

    private static Ready ready(SourceObject source) {
        SourceObject.Content content = source.content().get();
        int bytes = Json.bytes(content.body()).length;
        if (bytes > Limits.BODY_BYTES - 2 * BATCH_BYTES) {
            throw new SourceObject.LeftOutException("it is larger than a request may be");
        }
        return new Ready(new ImportedObject(source.key(), content.body(), content.finished()), content.needs(), bytes);
    }

    /** A token could gain rights without one of its policies, since a policy can deny, or from another of that name. */
    private boolean hasWhatItNeeds(Ready ready) {
        ImportKey key = ready.object().key();
        for (ImportKey need : ready.needs()) {
            if (need.kind().needsAcls() && outcomes.get(need) == Outcome.REFUSED) {
                report.leaveOut(key, "it names the " + need + ", which was left out");
                return false;
            } else if (need.kind().needsAcls() && outcomes.get(need) == Outcome.KEPT) {
                if (!importedBefore.contains(need.id())) {
                    report.leaveOut(key, "it names the " + need + ", and Steppe's of that name may grant more");
                    return false;
                }
                report.note(need, "imported tokens, roles and rules that name it go by what Steppe has, which differs");
            }
        }
        return true;
    }

    private void send(String source, List<Ready> batch) {
        if (batch.isEmpty()) {
            return;
        }
        // Each request of a dry run starts from the real state, so what the batch needs goes ahead of it again.
        Map<ImportKey, ImportedObject> ahead = new LinkedHashMap<>();
        batch.forEach(ready -> addPlanned(ready.needs(), ahead));
        List<ImportedObject> objects = Stream.concat(
                        ahead.values().stream(), batch.stream().map(Ready::object))
                .toList();
        JsonNode request = Json.MAPPER.valueToTree(new ImportRequest(source, dryRun, force, objects));
        JsonNode results = patiently(() -> steppe.put(ROUTE, request));
        for (int at = 0; at < batch.size(); at++) {
            ImportResult result = Json.MAPPER.treeToValue(results.get(ahead.size() + at), ImportResult.class);
            ImportKey key = batch.get(at).object().key();
            report.add(key, result);
            outcomes.put(key, result.outcome());
            if (dryRun && result.outcome().writes() && key.kind().mayBeNeeded()) {
                planned.put(key, batch.get(at));
            }
        }
    }

    private void addPlanned(List<ImportKey> needs, Map<ImportKey, ImportedObject> ahead) {
        for (ImportKey need : needs) {
            Ready ready = planned.get(need);
            if (ready != null && !ahead.containsKey(need)) {
                addPlanned(ready.needs(), ahead);
                ahead.put(need, ready.object());
            }
        }
    }
}
