package dev.steppe.agent.hooks.template;

import dev.steppe.gotemplate.LosslessUtf8Codec;
import dev.steppe.gotemplate.TemplateException;
import dev.steppe.model.Limits;
import dev.steppe.model.json.Json;
import dev.steppe.model.protocol.KeyValuePair;
import dev.steppe.model.protocol.Lookup;
import dev.steppe.model.protocol.Lookup.Answer;
import dev.steppe.model.protocol.Lookup.Query;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.commons.codec.digest.DigestUtils;

/**
 * What one rendering reads from the cluster and from files. A query that has no answer yet reads as empty and is noted, so that a pass
 * over a template gathers many queries for one call to the scheduler.
 */
final class TemplateRenderDependencies {
    private static final int MAX_FILES = 1_000;
    private static final Set<Lookup.Kind> CATALOGUE =
            Set.of(Lookup.Kind.SERVICE, Lookup.Kind.SERVICE_LIST, Lookup.Kind.NODE, Lookup.Kind.NODE_LIST);

    private final Map<Query, Answer> known;
    private final Map<Query, Answer> read = new LinkedHashMap<>();
    private final Map<String, String> fileStamps = new TreeMap<>();
    private final Map<String, String> fileDigests = new TreeMap<>();
    private final Set<String> missing = new LinkedHashSet<>();

    TemplateRenderDependencies(Map<Query, Answer> known) {
        this.known = known;
    }

    Answer read(Lookup.Kind kind, String name) {
        return read(new Query(kind, name));
    }

    Answer read(Query asked) {
        int longest = asked.readsKeys() ? KeyValuePair.MAX_KEY_LENGTH : Limits.NAME_LENGTH;
        if (read.size() == Lookup.MOST_QUERIES || asked.name().length() > longest) {
            throw new TemplateException(
                    "a template can read at most %d variables and services, with names of at most %d characters"
                            .formatted(Lookup.MOST_QUERIES, longest));
        }
        return read.computeIfAbsent(asked, query -> known.getOrDefault(query, Answer.EMPTY));
    }

    /** Notes a file before it is read, so that no change can fall in between. */
    void watchFile(String path, TemplateRenderer renderer) {
        fileStamps.computeIfAbsent(path, renderer::changeStamp);
        if (fileStamps.size() > MAX_FILES) {
            throw new TemplateException("a template can read at most " + MAX_FILES + " files");
        }
    }

    boolean watchesFiles() {
        return !fileStamps.isEmpty();
    }

    boolean filesChanged(TemplateRenderer renderer) {
        return fileStamps.entrySet().stream()
                .anyMatch(file -> !file.getValue().equals(renderer.changeStamp(file.getKey())));
    }

    /** Whether a new rendering would read just what this one did. */
    boolean isCurrent(Map<Query, Answer> newer, TemplateRenderer renderer) {
        return allAnswered() && newer.entrySet().containsAll(read.entrySet()) && !filesChanged(renderer);
    }

    /** Notes what a file held. Its stamp would not do for {@link #asBytes}: a file that is only touched has not changed. */
    void noteContent(String path, String content) {
        fileDigests.put(path, DigestUtils.sha256Hex(LosslessUtf8Codec.encode(content)));
    }

    /** All that was read. Agents store a digest of this, so it must stay the same for the same inputs. */
    byte[] asBytes() {
        // The first release read only variables for a key, and its digests must still match.
        Stream<Answer> answers = read.entrySet().stream()
                .filter(entry ->
                        !entry.getKey().readsKeys() || !entry.getValue().keys().isEmpty())
                .map(Map.Entry::getValue);
        return Json.bytes(Stream.concat(answers, fileDigests.values().stream()).toList());
    }

    byte[] asBytesWithoutCatalogue() {
        Stream<Answer> others = read.entrySet().stream()
                .filter(entry -> !CATALOGUE.contains(entry.getKey().kind()))
                .map(Map.Entry::getValue);
        return Json.bytes(Stream.concat(others, fileDigests.values().stream()).toList());
    }

    /** Records a missing value that the template cannot be rendered without. */
    void markMissing(String what) {
        missing.add(what);
    }

    Map<Query, Answer> answers() {
        return read;
    }

    boolean allAnswered() {
        return known.keySet().containsAll(read.keySet());
    }

    Set<String> missing() {
        return missing;
    }
}
