package dev.steppe.scheduler.workload.diff;

import dev.steppe.model.job.Artifact;
import dev.steppe.model.job.DeviceRequest;
import dev.steppe.model.job.JobDependency;
import dev.steppe.model.job.JobUi;
import dev.steppe.model.job.Network;
import dev.steppe.model.job.Resources;
import dev.steppe.model.job.Service;
import dev.steppe.model.job.ServiceCheck;
import dev.steppe.model.job.Spread;
import dev.steppe.model.job.Task;
import dev.steppe.model.job.Template;
import dev.steppe.model.job.Volume;
import dev.steppe.model.job.VolumeMount;
import dev.steppe.scheduler.api.wire.RecordJsonFieldReader;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Compares two records of one type field by field, so a field that a record gains shows in diffs with no work here.
 * Plain values and maps of them become fields; all else becomes blocks, which are listed only if they differ.
 */
final class RecordDiffer {
    private static final Map<String, String> BLOCK_NAMES = Map.ofEntries(
            Map.entry("Constraints", "Constraint"),
            Map.entry("Affinities", "Affinity"),
            Map.entry("Spreads", "Spread"),
            Map.entry("Devices", "Device"),
            Map.entry("Networks", "Network"),
            Map.entry("ReservedPorts", "Static Port"),
            Map.entry("DynamicPorts", "Dynamic Port"),
            Map.entry("Services", "Service"),
            Map.entry("Checks", "Check"),
            Map.entry("Artifacts", "Artifact"),
            Map.entry("Templates", "Template"),
            Map.entry("Actions", "Action"),
            Map.entry("Identities", "Identity"),
            Map.entry("Links", "Link"),
            Map.entry("Volumes", "Volume"),
            Map.entry("VolumeMounts", "VolumeMount"));
    private static final Set<String> MAPS_SHOWN_AS_BLOCKS = Set.of("Config", "Policy", "Header", "Vault");
    private static final Set<String> SET_BY_THE_SCHEDULER = Set.of("ID", "CreateIndex", "ModifyIndex");

    /** The one list of strings whose order matters. */
    private static final String ARGUMENTS = "Args";

    private final List<JobDiff.FieldDiff> fields = new ArrayList<>();
    private final List<JobDiff.ObjectDiff> blocks = new ArrayList<>();

    private RecordDiffer() {}

    static RecordDiffer of(OldNewPair<? extends Record> pair, Set<String> skipped) {
        RecordDiffer comparison = new RecordDiffer();
        for (String name : RecordJsonFieldReader.names(pair.either())) {
            if (!skipped.contains(name) && !SET_BY_THE_SCHEDULER.contains(name)) {
                comparison.add(
                        name,
                        pair.<Object>map(owner -> owner instanceof Resources resources && name.equals("Devices")
                                ? resources.deviceRequests()
                                : RecordJsonFieldReader.read(owner, name)));
            }
        }
        comparison.fields.sort(Comparator.comparing(JobDiff.FieldDiff::name));
        return comparison;
    }

    boolean differs() {
        return !blocks.isEmpty() || fields.stream().anyMatch(JobDiff.FieldDiff::differs);
    }

    List<JobDiff.FieldDiff> changedFields() {
        return fields.stream().filter(JobDiff.FieldDiff::differs).toList();
    }

    @Nullable
    List<JobDiff.ObjectDiff> blocks() {
        return JobDiff.orNull(blocks);
    }

    private void add(String name, OldNewPair<Object> values) {
        if (values.before() == null && values.after() == null) {
            return;
        }
        switch (values.either()) {
            case Record _ -> addBlock(name, values, of(values.<Record>map(Record.class::cast), Set.of()));
            case Map<?, ?> _
            when name.equals("Volumes") -> addItems(name, values.<Collection<?>>map(it -> ((Map<?, ?>) it).values()));
            case Map<?, ?> _
            when MAPS_SHOWN_AS_BLOCKS.contains(name) ->
                addBlock(name, values, new RecordDiffer().addFlattened("", values));
            case Collection<?> _
            when !name.equals(ARGUMENTS) -> addItems(name, values.<Collection<?>>map(it -> (Collection<?>) it));
            default -> addFlattened(name, values);
        }
    }

    private void addItems(String name, OldNewPair<Collection<?>> lists) {
        RecordDiffer plain = new RecordDiffer();
        for (OldNewPair<Object> item : lists.<Object>matched(list -> list, RecordDiffer::identity)) {
            if (item.either() instanceof Record) {
                add(name, item);
            } else {
                plain.fields.add(JobDiff.FieldDiff.of(name, item.before(), item.after()));
            }
        }
        addBlock(name, lists, plain);
    }

    /** A block that differs shows its unchanged fields too, for context. */
    private void addBlock(String name, OldNewPair<?> values, RecordDiffer inner) {
        if (inner.differs()) {
            blocks.add(new JobDiff.ObjectDiff(
                    JobDiff.ChangeType.of(values.before(), values.after(), true),
                    BLOCK_NAMES.getOrDefault(name, name),
                    JobDiff.orNull(inner.fields),
                    inner.blocks()));
        }
    }

    private RecordDiffer addFlattened(String name, OldNewPair<Object> values) {
        Map<String, Object> before = new TreeMap<>();
        Map<String, Object> after = new TreeMap<>();
        flatten(name, values.before(), before);
        flatten(name, values.after(), after);
        Set<String> paths = new TreeSet<>(before.keySet());
        paths.addAll(after.keySet());
        paths.forEach(path -> fields.add(JobDiff.FieldDiff.of(path, before.get(path), after.get(path))));
        return this;
    }

    private static void flatten(String path, @Nullable Object value, Map<String, Object> into) {
        switch (value) {
            case null -> {}
            case Map<?, ?> map ->
                map.forEach((key, inner) ->
                        flatten(path.isEmpty() ? String.valueOf(key) : path + "[" + key + "]", inner, into));
            case List<?> list ->
                IntStream.range(0, list.size()).forEach(at -> flatten(path + "[" + at + "]", list.get(at), into));
            default -> into.put(path, value);
        }
    }

    /**
     * The key that pairs a list item across versions. An item of any other type is shown as added or deleted, never as
     * edited.
     */
    private static Object identity(Object item) {
        return switch (item) {
            case Service service -> service.name();
            case ServiceCheck check -> check.name();
            case Template template -> template.destPath();
            case Artifact artifact -> artifact.relativeDest();
            case Task.Action action -> action.name();
            case Task.Identity identity -> identity.name();
            case JobUi.Link link -> link.label();
            case JobDependency dependency -> dependency.job();
            case DeviceRequest device -> device.name();
            case Volume volume -> volume.name();
            case VolumeMount mount -> mount.destination();
            case Spread spread -> spread.attribute();
            case Spread.Share share -> share.value();
            case Network.Port port -> port.label();
            case Network _ -> Network.class;
            default -> item;
        };
    }
}
