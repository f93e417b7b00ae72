package dev.steppe.jobspec.internal.job;

import dev.steppe.jobspec.internal.eval.EvaluationScope;
import dev.steppe.jobspec.internal.eval.ExpressionEvaluator;
import dev.steppe.jobspec.internal.eval.InputVariables;
import dev.steppe.jobspec.internal.eval.LocalValues;
import dev.steppe.jobspec.internal.eval.VariableInput;
import dev.steppe.jobspec.internal.mapping.BlockDecoder;
import dev.steppe.jobspec.internal.mapping.SourceMap;
import dev.steppe.jobspec.internal.source.EvaluationBudget;
import dev.steppe.jobspec.internal.source.HclError;
import dev.steppe.jobspec.internal.source.HclLimits;
import dev.steppe.jobspec.internal.source.SourceText;
import dev.steppe.jobspec.internal.syntax.HclBody;
import dev.steppe.jobspec.internal.syntax.HclDialect;
import dev.steppe.jobspec.internal.syntax.HclParser;
import dev.steppe.model.job.JobDefaults;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Reads a job file in HCL into the API's JSON. */
public final class HclJobReader {
    private static final Set<String> TOP_LEVEL = Set.of("job", "variable", "variables", "locals");

    private HclJobReader() {}

    public static ObjectNode read(
            SourceText source,
            HclDialect dialect,
            List<VariableInput> inputs,
            Consumer<String> onMisspelling,
            @Nullable Path directory,
            boolean checksTemplates,
            SourceMap map) {
        HclBody file = HclParser.parseFile(source, dialect);
        file.allowOnly("a job file", TOP_LEVEL);
        List<HclBody.Block> jobs = file.blocks("job", 1);
        if (jobs.isEmpty()) {
            throw HclError.of(source.name() + " holds no job; a job file has one block such as job \"web\" { ... }");
        }
        if (jobs.size() > 1) {
            throw HclError.of(jobs.get(1).span(), "a file holds one job; move this one to a file of its own");
        }
        ExpressionEvaluator evaluator = new ExpressionEvaluator(directory);
        EvaluationScope scope =
                LocalValues.bind(file, evaluator, InputVariables.bind(file, inputs, onMisspelling, evaluator));
        ObjectNode job = BlockDecoder.decode(
                jobs.getFirst(),
                JobStanzas.JOB,
                scope,
                evaluator,
                checksTemplates ? TemplateBlockChecker::check : (_, _) -> {},
                map);
        chargeForOutput(job, new EvaluationBudget());
        return job;
    }

    /**
     * Limits the size of the JSON. An inherited block is shared in memory, but is written out for each task that
     * inherits it.
     */
    private static void chargeForOutput(JsonNode json, EvaluationBudget budget) {
        budget.charge(HclLimits.ITEM_SIZE + (long) json.stringValue("").length());
        json.forEach(part -> chargeForOutput(part, budget));
    }

    /** Fills in the model's defaults, then the zeros that API clients expect to find spelt out. */
    public static void canonicalize(ObjectNode job) {
        // The model enables every scaling policy by default, but a parsed job shows that default only on a group's
        // policy.
        List<JsonNode> policiesWithoutEnabled = job.path("TaskGroups")
                .valueStream()
                .flatMap(group -> group.path("Tasks").valueStream())
                .flatMap(task -> task.path("ScalingPolicies").valueStream())
                .filter(policy -> !policy.has("Enabled"))
                .toList();
        JobDefaults.apply(job);
        policiesWithoutEnabled.forEach(policy -> ((ObjectNode) policy).remove("Enabled"));
        job.remove("Status"); // a job that is only parsed has none
        for (JsonNode group : job.path("TaskGroups")) {
            if (job.path("Type").asString().equals("sysbatch")) {
                ((ObjectNode) group).withObjectProperty("ReschedulePolicy");
            }
        }
        JobStanzas.JOB.canonicalize(job);
        chargeForOutput(job, new EvaluationBudget());
    }
}
