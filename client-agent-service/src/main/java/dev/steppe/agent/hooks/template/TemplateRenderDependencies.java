package dev.steppe.agent.hooks.template;

import dev.steppe.agent.hooks.vault.SecretRedactor;
import dev.steppe.agent.hooks.vault.TaskSecrets;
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
import org.jspecify.annotations.Nullable;

/**
 * What one rendering reads from the cluster, from Vault and from files. A query that has no answer yet reads as empty and is noted, so that a pass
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
    private final Map<TaskSecrets.Request, TaskSecrets.Reading> secrets = new LinkedHashMap<>();
    private @Nullable TaskSecrets vault;
    private boolean readsVaultVariables;
    private Map<String, String> vaultVariables = Map.of();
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

    TaskSecrets.Reading readSecret(TaskSecrets.Request request, TaskSecrets source) {
        vault = source;
        return secrets.computeIfAbsent(request, source::read);
    }

    /** The variables that hold the task's Vault token, which may be replaced while the task runs. */
    Map<String, String> readVaultVariables(TaskSecrets source) {
        vault = source;
        readsVaultVariables = true;
        vaultVariables = source.environment();
        return vaultVariables;
    }

    Set<TaskSecrets.Request> secretRequests() {
        return secrets.keySet();
    }

    boolean missesSecret() {
        return secrets.values().stream().anyMatch(reading -> reading.reply() == null);
    }

    /** Whether it read files or secrets, whose changes no blocking query tells of. */
    boolean needsPolling() {
        return !fileStamps.isEmpty() || vault != null;
    }

    boolean polledInputChanged(TemplateRenderer renderer) {
        return (vault != null && vaultChanged(vault))
                || fileStamps.entrySet().stream()
                        .anyMatch(file -> !file.getValue().equals(renderer.changeStamp(file.getKey())));
    }

    private boolean vaultChanged(TaskSecrets source) {
        return (readsVaultVariables && !vaultVariables.equals(source.environment()))
                || secrets.entrySet().stream()
                        .anyMatch(secret -> !secret.getValue()
                                .version()
                                .equals(source.read(secret.getKey()).version()));
    }

    /** A message without the values of the secrets and variables that were read, which a function may have quoted. */
    String redact(String message) {
        Stream<String> fromVault = secrets.values().stream()
                .flatMap(reading -> Stream.ofNullable(reading.reply()))
                .flatMap(reply ->
                        Stream.of(reply.path("data"), reply.path("auth").path("client_token")))
                .flatMap(SecretRedactor::textsIn);
        Stream<String> fromVariables = read.values().stream()
                .flatMap(answer -> answer.variables().stream())
                .flatMap(variable -> variable.items().values().stream());
        return SecretRedactor.hide(
                message,
                Stream.of(fromVault, fromVariables, Stream.ofNullable(vaultVariables.get("VAULT_TOKEN")))
                        .flatMap(values -> values));
    }

    private Stream<String> polledDigests() {
        return Stream.of(
                        fileDigests.values().stream(),
                        secrets.values().stream().map(TaskSecrets.Reading::version),
                        Stream.ofNullable(vaultVariables.get("VAULT_TOKEN")))
                .flatMap(digests -> digests);
    }

    /** Whether a new rendering would read just what this one did. */
    boolean isCurrent(Map<Query, Answer> newer, TemplateRenderer renderer) {
        return allAnswered() && newer.entrySet().containsAll(read.entrySet()) && !polledInputChanged(renderer);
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
        return Json.bytes(Stream.concat(answers, polledDigests()).toList());
    }

    byte[] asBytesWithoutCatalogue() {
        Stream<Answer> others = read.entrySet().stream()
                .filter(entry -> !CATALOGUE.contains(entry.getKey().kind()))
                .map(Map.Entry::getValue);
        return Json.bytes(Stream.concat(others, polledDigests()).toList());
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
