package dev.oodrel.runtime;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.instrument.ClassDefinition;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.security.ProtectionDomain;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;

/** A method of the JDK or of a library that first calls {@link Hooks}. This is the whole list. */
final class Hook {

    private static final String BOOT = "org/springframework/boot/";
    private static final String CALLABLE = "java/util/concurrent/Callable";
    private static final String LOADER = "java/lang/ClassLoader";
    private static final String STRING = "java/lang/String";
    private static final String ADDRESS = "java/net/SocketAddress";
    private static final String INET_ADDRESS = "java/net/InetSocketAddress";
    private static final String HTTP_SERVER = "reactor/netty/http/server/HttpServer";
    private static final String CONTEXT =
            "Lorg/springframework/context/ConfigurableApplicationContext;";

    private static final List<Hook> WANTED = new CopyOnWriteArrayList<>();
    private static Instrumentation instrumentation;
    private static ClassFileTransformer transformer;

    final String event;
    final String type;
    final String method;

    /** How the method's descriptor begins. */
    final String parameters;

    /** The two local variables that are passed on. */
    final int first;

    final int second;

    /** The type of the second variable if the hook's result replaces it, or else null. */
    final String replaces;

    volatile boolean applied;

    private Hook(
            String event,
            String type,
            String method,
            String parameters,
            int first,
            int second,
            String replaces) {
        this.event = event;
        this.type = type;
        this.method = method;
        this.parameters = parameters;
        this.first = first;
        this.second = second;
        this.replaces = replaces;
    }

    private static List<Hook> reporting() {
        String application = BOOT + "SpringApplication";
        return Arrays.asList(
                new Hook("run", application, "run", "([Ljava/lang/String;)", 0, 0, null),
                new Hook(
                        "fail",
                        application,
                        "handleRunFailure",
                        "(" + CONTEXT + "Ljava/lang/Throwable;",
                        0,
                        2,
                        null));
    }

    private static List<Hook> working() {
        return Arrays.asList(
                new Hook(
                        "lifecycle",
                        "org/springframework/context/support/DefaultLifecycleProcessor",
                        "doStart",
                        "(Ljava/util/Map;Ljava/lang/String;",
                        1,
                        2,
                        null),
                on(
                        "schedule",
                        "org.springframework.scheduling.config.ScheduledTaskRegistrar",
                        "scheduleTasks"),
                on("job", Runs.TASKS[0], "run"),
                on("job", Runs.TASKS[1], "run"),
                on("quartz", "org.quartz.core.QuartzScheduler", "start"),
                on("quartz-turn", "org.quartz.core.QuartzSchedulerResources", "getThreadPool"));
    }

    private static Hook onAsync() {
        return new Hook(
                "async",
                "org/springframework/aop/interceptor/AsyncExecutionAspectSupport",
                "doSubmit",
                "(L" + CALLABLE + ";",
                1,
                1,
                CALLABLE);
    }

    private static List<Hook> onRecurringTasks() {
        List<Hook> hooks = new ArrayList<>();
        String trigger = "(Ljava/lang/Runnable;Lorg/springframework/scheduling/Trigger;";
        for (String kind : new String[] {"ThreadPool", "SimpleAsync", "Concurrent"}) {
            String type = "org/springframework/scheduling/concurrent/" + kind + "TaskScheduler";
            hooks.add(new Hook("recur", type, "schedule", trigger, 0, 0, null));
            hooks.add(new Hook("recur", type, "scheduleAtFixedRate", "(", 0, 0, null));
            hooks.add(new Hook("recur", type, "scheduleWithFixedDelay", "(", 0, 0, null));
        }
        return hooks;
    }

    /** For a method that takes nothing. The hook gets its object. */
    private static Hook on(String event, String type, String method) {
        return new Hook(event, type.replace('.', '/'), method, "()", 0, 0, null);
    }

    private static List<Hook> serving() {
        String server = "(L" + HTTP_SERVER + ";";
        return Arrays.asList(
                new Hook(
                        "bind",
                        "io/netty/channel/epoll/EpollServerSocketChannel",
                        "doBind",
                        "(L" + ADDRESS + ";)",
                        0,
                        1,
                        ADDRESS),
                // Boot 2 and 3; Boot 4.
                new Hook(
                        "netty",
                        BOOT + "web/embedded/netty/NettyWebServer",
                        "<init>",
                        server,
                        1,
                        1,
                        HTTP_SERVER),
                new Hook(
                        "netty",
                        BOOT + "reactor/netty/NettyWebServer",
                        "<init>",
                        server,
                        1,
                        1,
                        HTTP_SERVER));
    }

    private static List<Hook> reloading() {
        String launcher = BOOT + "loader/launch/Launcher";
        String classic = BOOT + "loader/Launcher";
        String arguments = "([Ljava/lang/String;";
        return Arrays.asList(
                new Hook("arguments", launcher, "launch", arguments + ")", 0, 1, null),
                new Hook("arguments", classic, "launch", arguments + ")", 0, 1, null),
                new Hook("loader", launcher, "launch", "(L" + LOADER + ";", 0, 1, LOADER),
                new Hook(
                        "loader",
                        classic,
                        "launch",
                        arguments + "L" + STRING + ";L" + LOADER + ";",
                        0,
                        3,
                        LOADER),
                new Hook(
                        "accessor",
                        "org/springframework/expression/spel/support/ReflectivePropertyAccessor",
                        "getSortedMethods",
                        "(",
                        0,
                        0,
                        null),
                on("protocol", "org.apache.coyote.AbstractProtocol", "start"),
                new Hook(
                        "connector",
                        "org/apache/catalina/connector/Connector",
                        "getProperty",
                        "(L" + STRING + ";)",
                        0,
                        1,
                        STRING),
                on(
                        "logging",
                        "org.springframework.boot.context.logging.LoggingApplicationListener",
                        "cleanupLoggingSystem"),
                on(
                        "cache",
                        "org.springframework.util.ConcurrentReferenceHashMap",
                        "createReferenceManager"));
    }

    private static List<Hook> onSockets() {
        String accepted = "sun/nio/ch/SocketChannelImpl";
        String provider = "(Ljava/nio/channels/spi/SelectorProvider;";
        return Arrays.asList(
                new Hook(
                        "bind",
                        "sun/nio/ch/ServerSocketChannelImpl",
                        "bind",
                        "(L" + ADDRESS + ";I)",
                        0,
                        1,
                        ADDRESS),
                // JDK 8 to 14; later ones.
                new Hook(
                        "accept",
                        accepted,
                        "<init>",
                        provider + "Ljava/io/FileDescriptor;L" + INET_ADDRESS + ";)",
                        3,
                        3,
                        INET_ADDRESS),
                new Hook(
                        "accept",
                        accepted,
                        "<init>",
                        provider
                                + "Ljava/net/ProtocolFamily;Ljava/io/FileDescriptor;L"
                                + ADDRESS
                                + ";)",
                        4,
                        4,
                        ADDRESS));
    }

    static void install(Instrumentation given) throws Exception {
        boolean reloads = Launcher.firstTree() != null;
        List<Hook> inTheJdk = new ArrayList<>();
        WANTED.addAll(reporting());
        if (Work.moves) {
            WANTED.addAll(working());
        }
        if (Work.moves || reloads) {
            WANTED.add(onAsync());
            inTheJdk.add(on("thread", "java.lang.Thread", "start"));
        }
        if (Binds.move) {
            WANTED.addAll(serving());
        }
        if (Binds.move || reloads) {
            inTheJdk.addAll(onSockets().subList(0, Binds.move ? 3 : 1));
        }
        if (reloads) {
            WANTED.addAll(reloading());
            WANTED.addAll(onRecurringTasks());
            inTheJdk.add(
                    new Hook(
                            "pool",
                            "java/util/concurrent/ThreadPoolExecutor",
                            "addWorker",
                            "(",
                            0,
                            0,
                            null));
            inTheJdk.add(new Hook("exit", "java/lang/Runtime", "exit", "(I)", 0, 0, null));
            inTheJdk.add(new Hook("zone", "java/util/TimeZone", "setDefault", "(", 0, 0, null));
            String category = "(Ljava/util/Locale$Category;";
            inTheJdk.add(
                    new Hook("locale", "java/util/Locale", "setDefault", category, 0, 1, null));
        }
        instrumentation = given;
        transformer = new Transformer();
        instrumentation.addTransformer(transformer);
        if (!inTheJdk.isEmpty()) {
            Channel.listen();
            patchJdk(inTheJdk);
        }
    }

    /** Redefines, since these classes may have been loaded already. */
    private static void patchJdk(List<Hook> hooks) throws Exception {
        Map<String, ClassDefinition> patched = new HashMap<>();
        for (Hook hook : hooks) {
            Class<?> type = Class.forName(hook.type.replace('/', '.'), false, null);
            patched.put(
                    hook.type, new ClassDefinition(type, patch(hooks, hook.type, read(hook.type))));
        }
        instrumentation.redefineClasses(patched.values().toArray(new ClassDefinition[0]));
    }

    private static byte[] read(String type) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        byte[] buffer = new byte[1 << 15];
        try (InputStream in = ClassLoader.getSystemResourceAsStream(type + ".class")) {
            for (int count = in.read(buffer); count > 0; count = in.read(buffer)) {
                bytes.write(buffer, 0, count);
            }
        }
        return bytes.toByteArray();
    }

    /** Returns null for a class that has no hook. */
    private static byte[] patch(List<Hook> hooks, String type, byte[] original) throws IOException {
        List<Hook> own = new ArrayList<>();
        for (Hook hook : hooks) {
            if (hook.type.equals(type)) {
                own.add(hook);
            }
        }
        if (own.isEmpty()) {
            return null;
        }
        byte[] patched = new Patcher(original, own).patch();
        for (Hook hook : own) {
            if (hook.applied) {
                return patched;
            }
        }
        throw new IOException("it has no such method as " + own.get(0).method);
    }

    /** Loads the hooked classes now, so that the thousands of others pass no transformer. */
    static void finish() {
        if (!Generation.current().isFirst()) {
            return;
        }
        for (Hook hook : WANTED) {
            Reflect.type(hook.type.replace('/', '.'));
        }
        instrumentation.removeTransformer(transformer);
    }

    private static final class Transformer implements ClassFileTransformer {
        @Override
        public byte[] transform(
                ClassLoader loader,
                String name,
                Class<?> redefined,
                ProtectionDomain domain,
                byte[] bytes) {
            if (loader == null || name == null || name.startsWith("dev/oodrel/")) {
                return null;
            }
            try {
                return patch(WANTED, name, bytes);
            } catch (IOException | RuntimeException e) {
                Channel.problem("hooking into " + name, e);
                return null;
            }
        }
    }
}
