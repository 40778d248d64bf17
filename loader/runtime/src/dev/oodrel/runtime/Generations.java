package dev.oodrel.runtime;

import java.io.IOException;
import java.net.URLDecoder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;

/**
 * Takes the steps of a reload: a candidate starts beside the serving generation, and takes over.
 */
final class Generations {
    /** Each leaves a few lines in the JVM's report, which every reader goes through. */
    private static final int MOST = 1000;

    private static final Json NONE = Json.object("number", 0);

    static volatile Generation serving;

    private static final List<Generation> OPEN = new ArrayList<>();

    private static Generation candidate;
    private static Thread candidateMain;
    private static int count;

    private Generations() {}

    static void begin() throws IOException {
        count = 1;
        serving = new Generation(count, Launcher.firstTree());
        OPEN.add(serving);
        WorkOrders.begin(serving);
    }

    /** The words are "reload", the order's number, a step, and what that takes. */
    static synchronized void obey(String[] words) {
        String obstacle = "";
        try {
            serving.enter();
            take(words[2], Arrays.copyOfRange(words, 3, words.length));
        } catch (Obstacle e) {
            obstacle = e.getMessage();
        } catch (Exception | LinkageError | OutOfMemoryError e) {
            e.printStackTrace();
            obstacle = "the runtime failed to " + words[2] + ": " + e;
        }
        long order = Long.parseLong(words[1]);
        Channel.report(
                "answer",
                Json.object("order", order, "obstacle", obstacle, "leaked", Leaks.count()));
    }

    private static void take(String step, String[] values) throws Exception {
        switch (step) {
            case "inspect":
                inspect(Integer.parseInt(values[0]));
                break;
            case "load":
                load(URLDecoder.decode(values[0], "UTF-8"), URLDecoder.decode(values[1], "UTF-8"));
                break;
            case "check":
                check();
                break;
            case "serve":
                serve(Long.parseLong(values[0]));
                break;
            case "discard":
                discard();
                break;
            default:
                throw new IllegalArgumentException("it knows no such step");
        }
    }

    /** Collects the garbage first if that many loaders may have leaked. With 0, it never does. */
    private static void inspect(int suspicious) throws Exception {
        if (count >= MOST) {
            throw new Obstacle("the JVM has had " + MOST + " reloads");
        }
        if (serving.work.held && WorkOrders.isWith(serving)) {
            throw new Obstacle("the JVM has yet to get the background work");
        }
        Obstacles.check(serving);
        Leaks.check(suspicious);
    }

    private static void load(String tree, String expectedJars) throws Exception {
        discard();
        count++;
        Generation next = new Generation(count, tree);
        OPEN.add(next);
        candidate = next;
        Launcher.prepare(next, expectedJars);
        candidateMain = Launcher.start(next);
        Channel.report("candidate", next.describe());
    }

    /** Called before a generation makes any bean, and so before it touches a database. */
    static void prepared(Generation generation) {
        if (generation.retired) {
            throw new Obstacle("the reload was called off");
        }
        if (generation.tree != null) {
            Settings.check(generation);
        }
    }

    private static void check() throws Exception {
        Obstacles.check(serving);
        candidate.enter();
        Obstacles.check(candidate);
        candidate.connectors.checkAgainst(serving.connectors);
        candidate.defaults.checkAgainst(serving.defaults);
        Sessions.checkCarryOver(candidate);
    }

    private static void serve(long drainMillis) throws Exception {
        Generation old = serving;
        Generation next = candidate;
        next.enter();
        next.connectors.takeOver(old.connectors);
        serving = next;
        old.retired = true;
        candidate = null;
        candidateMain = null;
        next.report.add("trial_ports", Collections.emptyList());
        Channel.report("serving", next.describe(), "candidate", NONE);
        WorkOrders.wake();
        Retirement.begin(old, null, drainMillis);
    }

    private static void discard() {
        if (candidate == null) {
            return;
        }
        candidate.retired = true;
        System.getProperties().putAll(serving.properties);
        Retirement.begin(candidate, candidateMain, 0);
        candidate = null;
        candidateMain = null;
        Channel.report("candidate", NONE);
    }

    /** Reports a tree that a generation which has not closed reads from. */
    static synchronized boolean uses(String tree) {
        OPEN.removeIf(generation -> generation.closed);
        return OPEN.stream().anyMatch(generation -> generation.tree.equals(tree));
    }

    static synchronized boolean uses(BootJar bootJar) {
        return OPEN.stream().anyMatch(open -> !open.closed && bootJar.isSame(open.bootJar));
    }

    /** Only the serving generation may end the JVM. */
    static void exits() {
        Generation caller = Generation.current();
        if (!caller.serves()) {
            Obstacle refusal = new Obstacle("the application called System.exit");
            caller.spring.fails(refusal);
            throw refusal;
        }
    }

    /** The logging system is the whole JVM's, so a generation that ends must leave it as it is. */
    static void endsLogging(Object listener) throws IllegalAccessException {
        if (!Generation.current().serves()) {
            Reflect.set(listener, "loggingSystem", null);
        }
    }
}
