package dev.steppe.system;

import static com.tngtech.archunit.base.DescribedPredicate.describe;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.equivalentTo;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static com.tngtech.archunit.library.GeneralCodingRules.NO_CLASSES_SHOULD_USE_FIELD_INJECTION;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaCall;
import com.tngtech.archunit.core.importer.ImportOption;
import com.tngtech.archunit.junit.AnalyzeClasses;
import com.tngtech.archunit.junit.ArchTest;
import com.tngtech.archunit.lang.ArchRule;
import dev.steppe.model.job.JobReader;
import java.util.Set;

/** The rules of docs/architecture.md. */
@AnalyzeClasses(packages = "dev.steppe", importOptions = ImportOption.DoNotIncludeTests.class)
class ArchitectureTest {
    private static final String SCHEDULER = "dev.steppe.scheduler";

    /** Their results depend on their arguments alone. */
    private static final String[] PURE = {
        "dev.steppe.model..",
        SCHEDULER + ".store.table..",
        SCHEDULER + ".store.schema..",
        SCHEDULER + ".store.state..",
        SCHEDULER + ".scheduling.."
    };

    private static final Set<String> CLOCKS_AND_DICE = Set.of(
            "java.lang.Math.random",
            "java.lang.System.currentTimeMillis",
            "java.lang.System.getenv",
            "java.lang.System.nanoTime",
            "java.lang.Thread.sleep",
            "java.time.Clock.systemDefaultZone",
            "java.time.Clock.systemUTC",
            "java.time.Instant.now",
            "java.time.InstantSource.system",
            "java.time.LocalDate.now",
            "java.time.LocalDateTime.now",
            "java.time.ZonedDateTime.now",
            "java.util.UUID.randomUUID",
            "java.util.concurrent.ThreadLocalRandom.current");

    @ArchTest
    static final ArchRule modulesDependOnlyOnWhatTheyMay = layeredArchitecture()
            .consideringOnlyDependenciesInLayers()
            .layer("model")
            .definedBy("dev.steppe.model..")
            .layer("jobspec")
            .definedBy("dev.steppe.jobspec..")
            .layer("gotemplate")
            .definedBy("dev.steppe.gotemplate..")
            .layer("driver-api")
            .definedBy("dev.steppe.driver..")
            .layer("kit")
            .definedBy("dev.steppe.kit..")
            .layer("scheduler")
            .definedBy(SCHEDULER + "..")
            .layer("agent")
            .definedBy("dev.steppe.agent..")
            .layer("gateway")
            .definedBy("dev.steppe.gateway..")
            .layer("cli")
            .definedBy("dev.steppe.cli..")
            .layer("dev")
            .definedBy("dev.steppe.dev..")
            .whereLayer("model")
            .mayOnlyAccessLayers("gotemplate")
            .whereLayer("jobspec")
            .mayOnlyAccessLayers("model", "gotemplate")
            .whereLayer("gotemplate")
            .mayNotAccessAnyLayer()
            .whereLayer("driver-api")
            .mayOnlyAccessLayers("model")
            .whereLayer("kit")
            .mayOnlyAccessLayers("model", "jobspec")
            .whereLayer("scheduler")
            .mayOnlyAccessLayers("model", "jobspec", "kit")
            .whereLayer("agent")
            .mayOnlyAccessLayers("model", "gotemplate", "driver-api", "kit")
            .whereLayer("gateway")
            .mayOnlyAccessLayers("model", "jobspec", "kit")
            .whereLayer("cli")
            .mayOnlyAccessLayers("model", "jobspec", "gotemplate");

    /** {@link JobReader} is public, and so stays beside the records that its validators read. */
    @ArchTest
    static final ArchRule packagesHaveNoCycles = slices().matching("dev.steppe.(**)")
            .should()
            .beFreeOfCycles()
            .ignoreDependency(equivalentTo(JobReader.class), resideInAPackage("dev.steppe.model.job.internal"));

    @ArchTest
    static final ArchRule packagesAreNamedForFeatures = noClasses()
            .should()
            .resideInAnyPackage("..util..", "..utils..", "..dto..", "..impl..", "..controller..", "..common..");

    @ArchTest
    static final ArchRule jobspecKeepsItsInternals = noClasses()
            .that()
            .resideOutsideOfPackage("dev.steppe.jobspec..")
            .should()
            .dependOnClassesThat()
            .resideInAPackage("dev.steppe.jobspec.internal..");

    /** So that a cluster on another journal loads none of it. */
    @ArchTest
    static final ArchRule onlyTheRaftJournalUsesRatis = noClasses()
            .that()
            .resideOutsideOfPackage(SCHEDULER + ".store.journal.raft")
            .should()
            .dependOnClassesThat()
            .resideInAPackage("org.apache.ratis..");

    @ArchTest
    static final ArchRule theModelKeepsItsInternals = noClasses()
            .that()
            .resideOutsideOfPackage("dev.steppe.model.job..")
            .should()
            .dependOnClassesThat()
            .resideInAPackage("dev.steppe.model.job.internal..");

    @ArchTest
    static final ArchRule springStaysOutOfThePureAndTheQuick = noClasses()
            .that(resideInAnyPackage(PURE)
                    .or(resideInAnyPackage(
                            "dev.steppe.jobspec..",
                            "dev.steppe.gotemplate..",
                            "dev.steppe.driver..",
                            "dev.steppe.cli..")))
            .should()
            .dependOnClassesThat()
            .resideInAnyPackage("org.springframework..", "jakarta..", "dev.steppe.kit..");

    @ArchTest
    static final ArchRule purePackagesDoNoInputOrOutput = noClasses()
            .that()
            .resideInAnyPackage(PURE)
            .should()
            .dependOnClassesThat()
            .haveNameMatching("java\\.(nio\\.(file|channels)\\..*|sql\\..*|io\\.(File|PrintStream).*"
                    + "|net\\.(http\\..*|.*Socket.*|URL)|lang\\.Process.*)");

    @ArchTest
    static final ArchRule purePackagesReadNoClockAndRollNoDice = noClasses()
            .that()
            .resideInAnyPackage(PURE)
            .should()
            .callMethodWhere(
                    describe("it reads a clock, the environment or unseeded chance", ArchitectureTest::impure));

    @ArchTest
    static final ArchRule beansTakeWhatTheyNeedInTheirConstructors = NO_CLASSES_SHOULD_USE_FIELD_INJECTION;

    private static boolean impure(JavaCall<?> call) {
        return CLOCKS_AND_DICE.contains(call.getTargetOwner().getName() + "." + call.getName());
    }
}
