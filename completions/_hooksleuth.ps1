
using namespace System.Management.Automation
using namespace System.Management.Automation.Language

Register-ArgumentCompleter -Native -CommandName 'hooksleuth' -ScriptBlock {
    param($wordToComplete, $commandAst, $cursorPosition)

    $commandElements = $commandAst.CommandElements
    $command = @(
        'hooksleuth'
        for ($i = 1; $i -lt $commandElements.Count; $i++) {
            $element = $commandElements[$i]
            if ($element -isnot [StringConstantExpressionAst] -or
                $element.StringConstantType -ne [StringConstantType]::BareWord -or
                $element.Value.StartsWith('-') -or
                $element.Value -eq $wordToComplete) {
                break
        }
        $element.Value
    }) -join ';'

    $completions = @(switch ($command) {
        'hooksleuth' {
            [CompletionResult]::new('--secret', '--secret', [CompletionResultType]::ParameterName, 'A signing secret or public key, as env:NAME, file:PATH or empty; PROVIDER=SOURCE binds it to one provider; repeatable [default: $HOOKSLEUTH_SECRET]')
            [CompletionResult]::new('--param', '--param', [CompletionResultType]::ParameterName, 'Another input of a signature scheme, such as PayPal''s webhook_id')
            [CompletionResult]::new('--config', '--config', [CompletionResultType]::ParameterName, 'A TOML file of secrets, operation rules, a lifecycle, providers and routes [default: $HOOKSLEUTH_CONFIG]')
            [CompletionResult]::new('--ledger', '--ledger', [CompletionResultType]::ParameterName, 'A SQLite file or a postgres:// URL [default: $HOOKSLEUTH_LEDGER, else one in your data folder]')
            [CompletionResult]::new('--lock-timeout', '--lock-timeout', [CompletionResultType]::ParameterName, 'How long to wait for a ledger that another process has locked [default: 15s; for listen, 4s]')
            [CompletionResult]::new('--json', '--json', [CompletionResultType]::ParameterName, 'Short for --format json')
            [CompletionResult]::new('--reveal', '--reveal', [CompletionResultType]::ParameterName, 'Show customer data and credentials, which are masked otherwise')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help; --help has every option')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help; --help has every option')
            [CompletionResult]::new('-V', '-V ', [CompletionResultType]::ParameterName, 'Print version')
            [CompletionResult]::new('--version', '--version', [CompletionResultType]::ParameterName, 'Print version')
            [CompletionResult]::new('explain', 'explain', [CompletionResultType]::ParameterValue, 'Say what repeated, what was lost, and what to do')
            [CompletionResult]::new('fingerprint', 'fingerprint', [CompletionResultType]::ParameterValue, 'List each delivery with its webhook, delivery, event, resource and operation identity')
            [CompletionResult]::new('compare', 'compare', [CompletionResultType]::ParameterValue, 'Show two deliveries side by side, how they relate, and the fields that differ')
            [CompletionResult]::new('registrations', 'registrations', [CompletionResultType]::ParameterValue, 'Show who sends what where, and which webhooks duplicate each other')
            [CompletionResult]::new('verify', 'verify', [CompletionResultType]::ParameterValue, 'Check signatures, and find the cause of each mismatch')
            [CompletionResult]::new('sign', 'sign', [CompletionResultType]::ParameterValue, 'Print the headers that a provider would send with a body')
            [CompletionResult]::new('keys', 'keys', [CompletionResultType]::ParameterValue, 'Try ways of deduplicating: which let repeats through, and which drop real changes')
            [CompletionResult]::new('pull', 'pull', [CompletionResultType]::ParameterValue, 'Ask the provider what an outage missed, and keep its answer as evidence')
            [CompletionResult]::new('replay', 'replay', [CompletionResultType]::ParameterValue, 'Apply each operation once: to the ledger alone, to a URL, or to a command')
            [CompletionResult]::new('status', 'status', [CompletionResultType]::ParameterValue, 'Say what needs you: what is uncertain, failed, held, queued or withheld, and what to run')
            [CompletionResult]::new('ledger', 'ledger', [CompletionResultType]::ParameterValue, 'See and settle operations')
            [CompletionResult]::new('import', 'import', [CompletionResultType]::ParameterValue, 'Keep evidence in the ledger, for the other commands and for SQL')
            [CompletionResult]::new('export', 'export', [CompletionResultType]::ParameterValue, 'Write deliveries out as fixtures, with pseudonyms in place of customer data')
            [CompletionResult]::new('listen', 'listen', [CompletionResultType]::ParameterValue, 'Receive webhooks: verify, store, acknowledge, forward, and retry as the provider would')
            [CompletionResult]::new('drill', 'drill', [CompletionResultType]::ParameterValue, 'Test a receiver for idempotency, with payloads or captures as its fixtures')
            [CompletionResult]::new('completions', 'completions', [CompletionResultType]::ParameterValue, 'Print a shell''s completion script')
            [CompletionResult]::new('man', 'man', [CompletionResultType]::ParameterValue, 'Write a manual page for each command')
            [CompletionResult]::new('help', 'help', [CompletionResultType]::ParameterValue, 'Print this message or the help of the given subcommand(s)')
            break
        }
        'hooksleuth;explain' {
            [CompletionResult]::new('--effects', '--effects', [CompletionResultType]::ParameterName, 'A table of what was really done (shipments, charges, refunds), to check against the operations')
            [CompletionResult]::new('--effects-as-of', '--effects-as-of', [CompletionResultType]::ParameterName, 'When the table of effects was exported: it holds all that was done until then [default: its last row]')
            [CompletionResult]::new('--fail-on', '--fail-on', [CompletionResultType]::ParameterName, 'Exit with 3 on a finding of these kinds, or if they could not be checked; `any` is every kind but the notes')
            [CompletionResult]::new('--format', '--format', [CompletionResultType]::ParameterName, 'markdown and html are a postmortem; csv lists the affected orders')
            [CompletionResult]::new('--key', '--key', [CompletionResultType]::ParameterName, 'One operation key for every change, such as ''ship:{resource}''')
            [CompletionResult]::new('--resource', '--resource', [CompletionResultType]::ParameterName, 'Only this resource, such as an order''s id')
            [CompletionResult]::new('--topic', '--topic', [CompletionResultType]::ParameterName, 'Only this topic; * stands for any text')
            [CompletionResult]::new('--registration', '--registration', [CompletionResultType]::ParameterName, 'Only this webhook')
            [CompletionResult]::new('--receiver', '--receiver', [CompletionResultType]::ParameterName, 'Only what was sent here')
            [CompletionResult]::new('--source', '--source', [CompletionResultType]::ParameterName, 'Only this shop or account')
            [CompletionResult]::new('--provider', '--provider', [CompletionResultType]::ParameterName, 'Only this provider. It is also taken to have sent any payload that has no headers')
            [CompletionResult]::new('--since', '--since', [CompletionResultType]::ParameterName, 'Only what arrived at this time or later; 3h means three hours ago')
            [CompletionResult]::new('--until', '--until', [CompletionResultType]::ParameterName, 'Only what arrived by the end of this time or day')
            [CompletionResult]::new('--map', '--map', [CompletionResultType]::ParameterName, 'The column or JSON path that holds a field, such as body=raw_json; repeatable')
            [CompletionResult]::new('--pattern', '--pattern', [CompletionResultType]::ParameterName, 'A regular expression for the lines of a log, whose named groups are fields of --map; repeatable')
            [CompletionResult]::new('--table', '--table', [CompletionResultType]::ParameterName, 'The table to read, in an SQLite file where several fit; repeatable')
            [CompletionResult]::new('--done-when', '--done-when', [CompletionResultType]::ParameterName, 'What a table says of a request that was processed, such as state=shipped, or done_at=*; repeatable')
            [CompletionResult]::new('--log-format', '--log-format', [CompletionResultType]::ParameterName, 'A file with the log_format directive of an nginx log')
            [CompletionResult]::new('--tz', '--tz', [CompletionResultType]::ParameterName, 'The zone of times that name none, such as Europe/Berlin or +02:00 [default: UTC]')
            [CompletionResult]::new('--date-order', '--date-order', [CompletionResultType]::ParameterName, 'How to read dates such as 01/02/2027')
            [CompletionResult]::new('-o', '-o', [CompletionResultType]::ParameterName, 'Write to this file, in the format that its extension names')
            [CompletionResult]::new('--output', '--output', [CompletionResultType]::ParameterName, 'Write to this file, in the format that its extension names')
            [CompletionResult]::new('--secret', '--secret', [CompletionResultType]::ParameterName, 'A signing secret or public key, as env:NAME, file:PATH or empty; PROVIDER=SOURCE binds it to one provider; repeatable [default: $HOOKSLEUTH_SECRET]')
            [CompletionResult]::new('--param', '--param', [CompletionResultType]::ParameterName, 'Another input of a signature scheme, such as PayPal''s webhook_id')
            [CompletionResult]::new('--config', '--config', [CompletionResultType]::ParameterName, 'A TOML file of secrets, operation rules, a lifecycle, providers and routes [default: $HOOKSLEUTH_CONFIG]')
            [CompletionResult]::new('--ledger', '--ledger', [CompletionResultType]::ParameterName, 'A SQLite file or a postgres:// URL [default: $HOOKSLEUTH_LEDGER, else one in your data folder]')
            [CompletionResult]::new('--lock-timeout', '--lock-timeout', [CompletionResultType]::ParameterName, 'How long to wait for a ledger that another process has locked [default: 15s; for listen, 4s]')
            [CompletionResult]::new('-v', '-v', [CompletionResultType]::ParameterName, 'Name each file that was skipped')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Name each file that was skipped')
            [CompletionResult]::new('--json', '--json', [CompletionResultType]::ParameterName, 'Short for --format json')
            [CompletionResult]::new('--reveal', '--reveal', [CompletionResultType]::ParameterName, 'Show customer data and credentials, which are masked otherwise')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help; --help has every option')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help; --help has every option')
            break
        }
        'hooksleuth;fingerprint' {
            [CompletionResult]::new('--format', '--format', [CompletionResultType]::ParameterName, 'format')
            [CompletionResult]::new('--key', '--key', [CompletionResultType]::ParameterName, 'One operation key for every change, such as ''ship:{resource}''')
            [CompletionResult]::new('--resource', '--resource', [CompletionResultType]::ParameterName, 'Only this resource, such as an order''s id')
            [CompletionResult]::new('--topic', '--topic', [CompletionResultType]::ParameterName, 'Only this topic; * stands for any text')
            [CompletionResult]::new('--registration', '--registration', [CompletionResultType]::ParameterName, 'Only this webhook')
            [CompletionResult]::new('--receiver', '--receiver', [CompletionResultType]::ParameterName, 'Only what was sent here')
            [CompletionResult]::new('--source', '--source', [CompletionResultType]::ParameterName, 'Only this shop or account')
            [CompletionResult]::new('--provider', '--provider', [CompletionResultType]::ParameterName, 'Only this provider. It is also taken to have sent any payload that has no headers')
            [CompletionResult]::new('--since', '--since', [CompletionResultType]::ParameterName, 'Only what arrived at this time or later; 3h means three hours ago')
            [CompletionResult]::new('--until', '--until', [CompletionResultType]::ParameterName, 'Only what arrived by the end of this time or day')
            [CompletionResult]::new('--map', '--map', [CompletionResultType]::ParameterName, 'The column or JSON path that holds a field, such as body=raw_json; repeatable')
            [CompletionResult]::new('--pattern', '--pattern', [CompletionResultType]::ParameterName, 'A regular expression for the lines of a log, whose named groups are fields of --map; repeatable')
            [CompletionResult]::new('--table', '--table', [CompletionResultType]::ParameterName, 'The table to read, in an SQLite file where several fit; repeatable')
            [CompletionResult]::new('--done-when', '--done-when', [CompletionResultType]::ParameterName, 'What a table says of a request that was processed, such as state=shipped, or done_at=*; repeatable')
            [CompletionResult]::new('--log-format', '--log-format', [CompletionResultType]::ParameterName, 'A file with the log_format directive of an nginx log')
            [CompletionResult]::new('--tz', '--tz', [CompletionResultType]::ParameterName, 'The zone of times that name none, such as Europe/Berlin or +02:00 [default: UTC]')
            [CompletionResult]::new('--date-order', '--date-order', [CompletionResultType]::ParameterName, 'How to read dates such as 01/02/2027')
            [CompletionResult]::new('-o', '-o', [CompletionResultType]::ParameterName, 'Write to this file, in the format that its extension names')
            [CompletionResult]::new('--output', '--output', [CompletionResultType]::ParameterName, 'Write to this file, in the format that its extension names')
            [CompletionResult]::new('--secret', '--secret', [CompletionResultType]::ParameterName, 'A signing secret or public key, as env:NAME, file:PATH or empty; PROVIDER=SOURCE binds it to one provider; repeatable [default: $HOOKSLEUTH_SECRET]')
            [CompletionResult]::new('--param', '--param', [CompletionResultType]::ParameterName, 'Another input of a signature scheme, such as PayPal''s webhook_id')
            [CompletionResult]::new('--config', '--config', [CompletionResultType]::ParameterName, 'A TOML file of secrets, operation rules, a lifecycle, providers and routes [default: $HOOKSLEUTH_CONFIG]')
            [CompletionResult]::new('--ledger', '--ledger', [CompletionResultType]::ParameterName, 'A SQLite file or a postgres:// URL [default: $HOOKSLEUTH_LEDGER, else one in your data folder]')
            [CompletionResult]::new('--lock-timeout', '--lock-timeout', [CompletionResultType]::ParameterName, 'How long to wait for a ledger that another process has locked [default: 15s; for listen, 4s]')
            [CompletionResult]::new('-v', '-v', [CompletionResultType]::ParameterName, 'Name each file that was skipped')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Name each file that was skipped')
            [CompletionResult]::new('--json', '--json', [CompletionResultType]::ParameterName, 'Short for --format json')
            [CompletionResult]::new('--reveal', '--reveal', [CompletionResultType]::ParameterName, 'Show customer data and credentials, which are masked otherwise')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help; --help has every option')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help; --help has every option')
            break
        }
        'hooksleuth;compare' {
            [CompletionResult]::new('--format', '--format', [CompletionResultType]::ParameterName, 'format')
            [CompletionResult]::new('--key', '--key', [CompletionResultType]::ParameterName, 'One operation key for every change, such as ''ship:{resource}''')
            [CompletionResult]::new('--resource', '--resource', [CompletionResultType]::ParameterName, 'Only this resource, such as an order''s id')
            [CompletionResult]::new('--topic', '--topic', [CompletionResultType]::ParameterName, 'Only this topic; * stands for any text')
            [CompletionResult]::new('--registration', '--registration', [CompletionResultType]::ParameterName, 'Only this webhook')
            [CompletionResult]::new('--receiver', '--receiver', [CompletionResultType]::ParameterName, 'Only what was sent here')
            [CompletionResult]::new('--source', '--source', [CompletionResultType]::ParameterName, 'Only this shop or account')
            [CompletionResult]::new('--provider', '--provider', [CompletionResultType]::ParameterName, 'Only this provider. It is also taken to have sent any payload that has no headers')
            [CompletionResult]::new('--since', '--since', [CompletionResultType]::ParameterName, 'Only what arrived at this time or later; 3h means three hours ago')
            [CompletionResult]::new('--until', '--until', [CompletionResultType]::ParameterName, 'Only what arrived by the end of this time or day')
            [CompletionResult]::new('--map', '--map', [CompletionResultType]::ParameterName, 'The column or JSON path that holds a field, such as body=raw_json; repeatable')
            [CompletionResult]::new('--pattern', '--pattern', [CompletionResultType]::ParameterName, 'A regular expression for the lines of a log, whose named groups are fields of --map; repeatable')
            [CompletionResult]::new('--table', '--table', [CompletionResultType]::ParameterName, 'The table to read, in an SQLite file where several fit; repeatable')
            [CompletionResult]::new('--done-when', '--done-when', [CompletionResultType]::ParameterName, 'What a table says of a request that was processed, such as state=shipped, or done_at=*; repeatable')
            [CompletionResult]::new('--log-format', '--log-format', [CompletionResultType]::ParameterName, 'A file with the log_format directive of an nginx log')
            [CompletionResult]::new('--tz', '--tz', [CompletionResultType]::ParameterName, 'The zone of times that name none, such as Europe/Berlin or +02:00 [default: UTC]')
            [CompletionResult]::new('--date-order', '--date-order', [CompletionResultType]::ParameterName, 'How to read dates such as 01/02/2027')
            [CompletionResult]::new('-o', '-o', [CompletionResultType]::ParameterName, 'Write to this file, in the format that its extension names')
            [CompletionResult]::new('--output', '--output', [CompletionResultType]::ParameterName, 'Write to this file, in the format that its extension names')
            [CompletionResult]::new('--secret', '--secret', [CompletionResultType]::ParameterName, 'A signing secret or public key, as env:NAME, file:PATH or empty; PROVIDER=SOURCE binds it to one provider; repeatable [default: $HOOKSLEUTH_SECRET]')
            [CompletionResult]::new('--param', '--param', [CompletionResultType]::ParameterName, 'Another input of a signature scheme, such as PayPal''s webhook_id')
            [CompletionResult]::new('--config', '--config', [CompletionResultType]::ParameterName, 'A TOML file of secrets, operation rules, a lifecycle, providers and routes [default: $HOOKSLEUTH_CONFIG]')
            [CompletionResult]::new('--ledger', '--ledger', [CompletionResultType]::ParameterName, 'A SQLite file or a postgres:// URL [default: $HOOKSLEUTH_LEDGER, else one in your data folder]')
            [CompletionResult]::new('--lock-timeout', '--lock-timeout', [CompletionResultType]::ParameterName, 'How long to wait for a ledger that another process has locked [default: 15s; for listen, 4s]')
            [CompletionResult]::new('-v', '-v', [CompletionResultType]::ParameterName, 'Name each file that was skipped')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Name each file that was skipped')
            [CompletionResult]::new('--json', '--json', [CompletionResultType]::ParameterName, 'Short for --format json')
            [CompletionResult]::new('--reveal', '--reveal', [CompletionResultType]::ParameterName, 'Show customer data and credentials, which are masked otherwise')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help; --help has every option')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help; --help has every option')
            break
        }
        'hooksleuth;registrations' {
            [CompletionResult]::new('--fail-on', '--fail-on', [CompletionResultType]::ParameterName, 'Exit with 3 on a finding of these kinds, or if they could not be checked; `any` is every kind but the notes')
            [CompletionResult]::new('--format', '--format', [CompletionResultType]::ParameterName, 'format')
            [CompletionResult]::new('--key', '--key', [CompletionResultType]::ParameterName, 'One operation key for every change, such as ''ship:{resource}''')
            [CompletionResult]::new('--resource', '--resource', [CompletionResultType]::ParameterName, 'Only this resource, such as an order''s id')
            [CompletionResult]::new('--topic', '--topic', [CompletionResultType]::ParameterName, 'Only this topic; * stands for any text')
            [CompletionResult]::new('--registration', '--registration', [CompletionResultType]::ParameterName, 'Only this webhook')
            [CompletionResult]::new('--receiver', '--receiver', [CompletionResultType]::ParameterName, 'Only what was sent here')
            [CompletionResult]::new('--source', '--source', [CompletionResultType]::ParameterName, 'Only this shop or account')
            [CompletionResult]::new('--provider', '--provider', [CompletionResultType]::ParameterName, 'Only this provider. It is also taken to have sent any payload that has no headers')
            [CompletionResult]::new('--since', '--since', [CompletionResultType]::ParameterName, 'Only what arrived at this time or later; 3h means three hours ago')
            [CompletionResult]::new('--until', '--until', [CompletionResultType]::ParameterName, 'Only what arrived by the end of this time or day')
            [CompletionResult]::new('--map', '--map', [CompletionResultType]::ParameterName, 'The column or JSON path that holds a field, such as body=raw_json; repeatable')
            [CompletionResult]::new('--pattern', '--pattern', [CompletionResultType]::ParameterName, 'A regular expression for the lines of a log, whose named groups are fields of --map; repeatable')
            [CompletionResult]::new('--table', '--table', [CompletionResultType]::ParameterName, 'The table to read, in an SQLite file where several fit; repeatable')
            [CompletionResult]::new('--done-when', '--done-when', [CompletionResultType]::ParameterName, 'What a table says of a request that was processed, such as state=shipped, or done_at=*; repeatable')
            [CompletionResult]::new('--log-format', '--log-format', [CompletionResultType]::ParameterName, 'A file with the log_format directive of an nginx log')
            [CompletionResult]::new('--tz', '--tz', [CompletionResultType]::ParameterName, 'The zone of times that name none, such as Europe/Berlin or +02:00 [default: UTC]')
            [CompletionResult]::new('--date-order', '--date-order', [CompletionResultType]::ParameterName, 'How to read dates such as 01/02/2027')
            [CompletionResult]::new('-o', '-o', [CompletionResultType]::ParameterName, 'Write to this file, in the format that its extension names')
            [CompletionResult]::new('--output', '--output', [CompletionResultType]::ParameterName, 'Write to this file, in the format that its extension names')
            [CompletionResult]::new('--secret', '--secret', [CompletionResultType]::ParameterName, 'A signing secret or public key, as env:NAME, file:PATH or empty; PROVIDER=SOURCE binds it to one provider; repeatable [default: $HOOKSLEUTH_SECRET]')
            [CompletionResult]::new('--param', '--param', [CompletionResultType]::ParameterName, 'Another input of a signature scheme, such as PayPal''s webhook_id')
            [CompletionResult]::new('--config', '--config', [CompletionResultType]::ParameterName, 'A TOML file of secrets, operation rules, a lifecycle, providers and routes [default: $HOOKSLEUTH_CONFIG]')
            [CompletionResult]::new('--ledger', '--ledger', [CompletionResultType]::ParameterName, 'A SQLite file or a postgres:// URL [default: $HOOKSLEUTH_LEDGER, else one in your data folder]')
            [CompletionResult]::new('--lock-timeout', '--lock-timeout', [CompletionResultType]::ParameterName, 'How long to wait for a ledger that another process has locked [default: 15s; for listen, 4s]')
            [CompletionResult]::new('-v', '-v', [CompletionResultType]::ParameterName, 'Name each file that was skipped')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Name each file that was skipped')
            [CompletionResult]::new('--json', '--json', [CompletionResultType]::ParameterName, 'Short for --format json')
            [CompletionResult]::new('--reveal', '--reveal', [CompletionResultType]::ParameterName, 'Show customer data and credentials, which are masked otherwise')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help; --help has every option')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help; --help has every option')
            break
        }
        'hooksleuth;verify' {
            [CompletionResult]::new('--format', '--format', [CompletionResultType]::ParameterName, 'format')
            [CompletionResult]::new('-H', '-H ', [CompletionResultType]::ParameterName, 'A header that is held apart, such as the signature. Each PATH is then one body; repeatable')
            [CompletionResult]::new('--header', '--header', [CompletionResultType]::ParameterName, 'A header that is held apart, such as the signature. Each PATH is then one body; repeatable')
            [CompletionResult]::new('--key', '--key', [CompletionResultType]::ParameterName, 'One operation key for every change, such as ''ship:{resource}''')
            [CompletionResult]::new('--resource', '--resource', [CompletionResultType]::ParameterName, 'Only this resource, such as an order''s id')
            [CompletionResult]::new('--topic', '--topic', [CompletionResultType]::ParameterName, 'Only this topic; * stands for any text')
            [CompletionResult]::new('--registration', '--registration', [CompletionResultType]::ParameterName, 'Only this webhook')
            [CompletionResult]::new('--receiver', '--receiver', [CompletionResultType]::ParameterName, 'Only what was sent here')
            [CompletionResult]::new('--source', '--source', [CompletionResultType]::ParameterName, 'Only this shop or account')
            [CompletionResult]::new('--provider', '--provider', [CompletionResultType]::ParameterName, 'Only this provider. It is also taken to have sent any payload that has no headers')
            [CompletionResult]::new('--since', '--since', [CompletionResultType]::ParameterName, 'Only what arrived at this time or later; 3h means three hours ago')
            [CompletionResult]::new('--until', '--until', [CompletionResultType]::ParameterName, 'Only what arrived by the end of this time or day')
            [CompletionResult]::new('--map', '--map', [CompletionResultType]::ParameterName, 'The column or JSON path that holds a field, such as body=raw_json; repeatable')
            [CompletionResult]::new('--pattern', '--pattern', [CompletionResultType]::ParameterName, 'A regular expression for the lines of a log, whose named groups are fields of --map; repeatable')
            [CompletionResult]::new('--table', '--table', [CompletionResultType]::ParameterName, 'The table to read, in an SQLite file where several fit; repeatable')
            [CompletionResult]::new('--done-when', '--done-when', [CompletionResultType]::ParameterName, 'What a table says of a request that was processed, such as state=shipped, or done_at=*; repeatable')
            [CompletionResult]::new('--log-format', '--log-format', [CompletionResultType]::ParameterName, 'A file with the log_format directive of an nginx log')
            [CompletionResult]::new('--tz', '--tz', [CompletionResultType]::ParameterName, 'The zone of times that name none, such as Europe/Berlin or +02:00 [default: UTC]')
            [CompletionResult]::new('--date-order', '--date-order', [CompletionResultType]::ParameterName, 'How to read dates such as 01/02/2027')
            [CompletionResult]::new('-o', '-o', [CompletionResultType]::ParameterName, 'Write to this file, in the format that its extension names')
            [CompletionResult]::new('--output', '--output', [CompletionResultType]::ParameterName, 'Write to this file, in the format that its extension names')
            [CompletionResult]::new('--secret', '--secret', [CompletionResultType]::ParameterName, 'A signing secret or public key, as env:NAME, file:PATH or empty; PROVIDER=SOURCE binds it to one provider; repeatable [default: $HOOKSLEUTH_SECRET]')
            [CompletionResult]::new('--param', '--param', [CompletionResultType]::ParameterName, 'Another input of a signature scheme, such as PayPal''s webhook_id')
            [CompletionResult]::new('--config', '--config', [CompletionResultType]::ParameterName, 'A TOML file of secrets, operation rules, a lifecycle, providers and routes [default: $HOOKSLEUTH_CONFIG]')
            [CompletionResult]::new('--ledger', '--ledger', [CompletionResultType]::ParameterName, 'A SQLite file or a postgres:// URL [default: $HOOKSLEUTH_LEDGER, else one in your data folder]')
            [CompletionResult]::new('--lock-timeout', '--lock-timeout', [CompletionResultType]::ParameterName, 'How long to wait for a ledger that another process has locked [default: 15s; for listen, 4s]')
            [CompletionResult]::new('-v', '-v', [CompletionResultType]::ParameterName, 'Name each file that was skipped')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Name each file that was skipped')
            [CompletionResult]::new('--json', '--json', [CompletionResultType]::ParameterName, 'Short for --format json')
            [CompletionResult]::new('--reveal', '--reveal', [CompletionResultType]::ParameterName, 'Show customer data and credentials, which are masked otherwise')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help; --help has every option')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help; --help has every option')
            break
        }
        'hooksleuth;sign' {
            [CompletionResult]::new('--provider', '--provider', [CompletionResultType]::ParameterName, 'Whose scheme to sign with')
            [CompletionResult]::new('--url', '--url', [CompletionResultType]::ParameterName, 'Where it will be sent, for schemes that sign the URL')
            [CompletionResult]::new('--method', '--method', [CompletionResultType]::ParameterName, 'method')
            [CompletionResult]::new('--at', '--at', [CompletionResultType]::ParameterName, 'The time to sign [default: now]')
            [CompletionResult]::new('--topic', '--topic', [CompletionResultType]::ParameterName, 'The topic, for providers that send it in a header [default: from the file''s name]')
            [CompletionResult]::new('--source', '--source', [CompletionResultType]::ParameterName, 'The shop or account, likewise')
            [CompletionResult]::new('--event', '--event', [CompletionResultType]::ParameterName, 'The event id, likewise [default: a new one]')
            [CompletionResult]::new('-H', '-H ', [CompletionResultType]::ParameterName, 'Another header, which may be one that is signed; repeatable')
            [CompletionResult]::new('--header', '--header', [CompletionResultType]::ParameterName, 'Another header, which may be one that is signed; repeatable')
            [CompletionResult]::new('--format', '--format', [CompletionResultType]::ParameterName, '`json` prints the whole request as a native capture')
            [CompletionResult]::new('-o', '-o', [CompletionResultType]::ParameterName, 'Write to this file, in the format that its extension names')
            [CompletionResult]::new('--output', '--output', [CompletionResultType]::ParameterName, 'Write to this file, in the format that its extension names')
            [CompletionResult]::new('--secret', '--secret', [CompletionResultType]::ParameterName, 'A signing secret or public key, as env:NAME, file:PATH or empty; PROVIDER=SOURCE binds it to one provider; repeatable [default: $HOOKSLEUTH_SECRET]')
            [CompletionResult]::new('--param', '--param', [CompletionResultType]::ParameterName, 'Another input of a signature scheme, such as PayPal''s webhook_id')
            [CompletionResult]::new('--config', '--config', [CompletionResultType]::ParameterName, 'A TOML file of secrets, operation rules, a lifecycle, providers and routes [default: $HOOKSLEUTH_CONFIG]')
            [CompletionResult]::new('--ledger', '--ledger', [CompletionResultType]::ParameterName, 'A SQLite file or a postgres:// URL [default: $HOOKSLEUTH_LEDGER, else one in your data folder]')
            [CompletionResult]::new('--lock-timeout', '--lock-timeout', [CompletionResultType]::ParameterName, 'How long to wait for a ledger that another process has locked [default: 15s; for listen, 4s]')
            [CompletionResult]::new('--json', '--json', [CompletionResultType]::ParameterName, 'Short for --format json')
            [CompletionResult]::new('--reveal', '--reveal', [CompletionResultType]::ParameterName, 'Show customer data and credentials, which are masked otherwise')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help; --help has every option')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help; --help has every option')
            break
        }
        'hooksleuth;keys' {
            [CompletionResult]::new('--try', '--try', [CompletionResultType]::ParameterName, 'Another key to try; repeatable')
            [CompletionResult]::new('--ttl', '--ttl', [CompletionResultType]::ParameterName, 'Let the keys of --try expire after this long. Without --try, the usual keys; repeatable')
            [CompletionResult]::new('--format', '--format', [CompletionResultType]::ParameterName, 'format')
            [CompletionResult]::new('--key', '--key', [CompletionResultType]::ParameterName, 'One operation key for every change, such as ''ship:{resource}''')
            [CompletionResult]::new('--resource', '--resource', [CompletionResultType]::ParameterName, 'Only this resource, such as an order''s id')
            [CompletionResult]::new('--topic', '--topic', [CompletionResultType]::ParameterName, 'Only this topic; * stands for any text')
            [CompletionResult]::new('--registration', '--registration', [CompletionResultType]::ParameterName, 'Only this webhook')
            [CompletionResult]::new('--receiver', '--receiver', [CompletionResultType]::ParameterName, 'Only what was sent here')
            [CompletionResult]::new('--source', '--source', [CompletionResultType]::ParameterName, 'Only this shop or account')
            [CompletionResult]::new('--provider', '--provider', [CompletionResultType]::ParameterName, 'Only this provider. It is also taken to have sent any payload that has no headers')
            [CompletionResult]::new('--since', '--since', [CompletionResultType]::ParameterName, 'Only what arrived at this time or later; 3h means three hours ago')
            [CompletionResult]::new('--until', '--until', [CompletionResultType]::ParameterName, 'Only what arrived by the end of this time or day')
            [CompletionResult]::new('--map', '--map', [CompletionResultType]::ParameterName, 'The column or JSON path that holds a field, such as body=raw_json; repeatable')
            [CompletionResult]::new('--pattern', '--pattern', [CompletionResultType]::ParameterName, 'A regular expression for the lines of a log, whose named groups are fields of --map; repeatable')
            [CompletionResult]::new('--table', '--table', [CompletionResultType]::ParameterName, 'The table to read, in an SQLite file where several fit; repeatable')
            [CompletionResult]::new('--done-when', '--done-when', [CompletionResultType]::ParameterName, 'What a table says of a request that was processed, such as state=shipped, or done_at=*; repeatable')
            [CompletionResult]::new('--log-format', '--log-format', [CompletionResultType]::ParameterName, 'A file with the log_format directive of an nginx log')
            [CompletionResult]::new('--tz', '--tz', [CompletionResultType]::ParameterName, 'The zone of times that name none, such as Europe/Berlin or +02:00 [default: UTC]')
            [CompletionResult]::new('--date-order', '--date-order', [CompletionResultType]::ParameterName, 'How to read dates such as 01/02/2027')
            [CompletionResult]::new('-o', '-o', [CompletionResultType]::ParameterName, 'Write to this file, in the format that its extension names')
            [CompletionResult]::new('--output', '--output', [CompletionResultType]::ParameterName, 'Write to this file, in the format that its extension names')
            [CompletionResult]::new('--secret', '--secret', [CompletionResultType]::ParameterName, 'A signing secret or public key, as env:NAME, file:PATH or empty; PROVIDER=SOURCE binds it to one provider; repeatable [default: $HOOKSLEUTH_SECRET]')
            [CompletionResult]::new('--param', '--param', [CompletionResultType]::ParameterName, 'Another input of a signature scheme, such as PayPal''s webhook_id')
            [CompletionResult]::new('--config', '--config', [CompletionResultType]::ParameterName, 'A TOML file of secrets, operation rules, a lifecycle, providers and routes [default: $HOOKSLEUTH_CONFIG]')
            [CompletionResult]::new('--ledger', '--ledger', [CompletionResultType]::ParameterName, 'A SQLite file or a postgres:// URL [default: $HOOKSLEUTH_LEDGER, else one in your data folder]')
            [CompletionResult]::new('--lock-timeout', '--lock-timeout', [CompletionResultType]::ParameterName, 'How long to wait for a ledger that another process has locked [default: 15s; for listen, 4s]')
            [CompletionResult]::new('-v', '-v', [CompletionResultType]::ParameterName, 'Name each file that was skipped')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Name each file that was skipped')
            [CompletionResult]::new('--json', '--json', [CompletionResultType]::ParameterName, 'Short for --format json')
            [CompletionResult]::new('--reveal', '--reveal', [CompletionResultType]::ParameterName, 'Show customer data and credentials, which are masked otherwise')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help; --help has every option')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help; --help has every option')
            break
        }
        'hooksleuth;pull' {
            [CompletionResult]::new('--auth', '--auth', [CompletionResultType]::ParameterName, 'The API key, as env:NAME or file:PATH. For WooCommerce, KEY:SECRET or LOGIN:APPLICATION_PASSWORD')
            [CompletionResult]::new('--since', '--since', [CompletionResultType]::ParameterName, 'When the outage began: a time, or how long ago, such as 3h')
            [CompletionResult]::new('--until', '--until', [CompletionResultType]::ParameterName, 'When it ended [default: it has not]')
            [CompletionResult]::new('--tz', '--tz', [CompletionResultType]::ParameterName, 'The zone of times that name none, such as Europe/Berlin or +02:00 [default: UTC]')
            [CompletionResult]::new('-o', '-o', [CompletionResultType]::ParameterName, 'The file to write. It may replace only an earlier pull')
            [CompletionResult]::new('--output', '--output', [CompletionResultType]::ParameterName, 'The file to write. It may replace only an earlier pull')
            [CompletionResult]::new('--logs', '--logs', [CompletionResultType]::ParameterName, 'Evidence of what did arrive, to name in the replay that is printed; repeatable')
            [CompletionResult]::new('--topic', '--topic', [CompletionResultType]::ParameterName, 'Write states on this topic only, even if no webhook is listed for it; repeatable')
            [CompletionResult]::new('--account', '--account', [CompletionResultType]::ParameterName, 'A connected Stripe account; repeatable [default: all, if an endpoint takes their events]')
            [CompletionResult]::new('--api', '--api', [CompletionResultType]::ParameterName, 'Another address of the API, such as that of a GitHub Enterprise Server')
            [CompletionResult]::new('--ca-cert', '--ca-cert', [CompletionResultType]::ParameterName, 'Trust this certificate authority for the API, in place of the system''s')
            [CompletionResult]::new('--max-wait', '--max-wait', [CompletionResultType]::ParameterName, 'The longest wait for a rate limit to sit out')
            [CompletionResult]::new('--format', '--format', [CompletionResultType]::ParameterName, 'format')
            [CompletionResult]::new('--secret', '--secret', [CompletionResultType]::ParameterName, 'A signing secret or public key, as env:NAME, file:PATH or empty; PROVIDER=SOURCE binds it to one provider; repeatable [default: $HOOKSLEUTH_SECRET]')
            [CompletionResult]::new('--param', '--param', [CompletionResultType]::ParameterName, 'Another input of a signature scheme, such as PayPal''s webhook_id')
            [CompletionResult]::new('--config', '--config', [CompletionResultType]::ParameterName, 'A TOML file of secrets, operation rules, a lifecycle, providers and routes [default: $HOOKSLEUTH_CONFIG]')
            [CompletionResult]::new('--ledger', '--ledger', [CompletionResultType]::ParameterName, 'A SQLite file or a postgres:// URL [default: $HOOKSLEUTH_LEDGER, else one in your data folder]')
            [CompletionResult]::new('--lock-timeout', '--lock-timeout', [CompletionResultType]::ParameterName, 'How long to wait for a ledger that another process has locked [default: 15s; for listen, 4s]')
            [CompletionResult]::new('--json', '--json', [CompletionResultType]::ParameterName, 'Short for --format json')
            [CompletionResult]::new('--reveal', '--reveal', [CompletionResultType]::ParameterName, 'Show customer data and credentials, which are masked otherwise')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help; --help has every option')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help; --help has every option')
            break
        }
        'hooksleuth;replay' {
            [CompletionResult]::new('--resend', '--resend', [CompletionResultType]::ParameterName, 'Release operations in these states, for one attempt each')
            [CompletionResult]::new('--reason', '--reason', [CompletionResultType]::ParameterName, 'Release only those that are in their state for this reason')
            [CompletionResult]::new('--same-as', '--same-as', [CompletionResultType]::ParameterName, 'Another spelling of the target in the evidence, such as its address behind a proxy')
            [CompletionResult]::new('--effects', '--effects', [CompletionResultType]::ParameterName, 'A table of what was really done. Operations found in it are not sent')
            [CompletionResult]::new('--effects-as-of', '--effects-as-of', [CompletionResultType]::ParameterName, 'When the table of effects was exported: it holds all that was done until then [default: its last row]')
            [CompletionResult]::new('--max-attempts', '--max-attempts', [CompletionResultType]::ParameterName, 'How often one operation is tried in this run')
            [CompletionResult]::new('--max-wait', '--max-wait', [CompletionResultType]::ParameterName, 'The longest Retry-After to sit out; after a longer one the run stops')
            [CompletionResult]::new('--format', '--format', [CompletionResultType]::ParameterName, 'format')
            [CompletionResult]::new('--key', '--key', [CompletionResultType]::ParameterName, 'One operation key for every change, such as ''ship:{resource}''')
            [CompletionResult]::new('--resource', '--resource', [CompletionResultType]::ParameterName, 'Only this resource, such as an order''s id')
            [CompletionResult]::new('--topic', '--topic', [CompletionResultType]::ParameterName, 'Only this topic; * stands for any text')
            [CompletionResult]::new('--registration', '--registration', [CompletionResultType]::ParameterName, 'Only this webhook')
            [CompletionResult]::new('--receiver', '--receiver', [CompletionResultType]::ParameterName, 'Only what was sent here')
            [CompletionResult]::new('--source', '--source', [CompletionResultType]::ParameterName, 'Only this shop or account')
            [CompletionResult]::new('--provider', '--provider', [CompletionResultType]::ParameterName, 'Only this provider. It is also taken to have sent any payload that has no headers')
            [CompletionResult]::new('--since', '--since', [CompletionResultType]::ParameterName, 'Only what arrived at this time or later; 3h means three hours ago')
            [CompletionResult]::new('--until', '--until', [CompletionResultType]::ParameterName, 'Only what arrived by the end of this time or day')
            [CompletionResult]::new('--map', '--map', [CompletionResultType]::ParameterName, 'The column or JSON path that holds a field, such as body=raw_json; repeatable')
            [CompletionResult]::new('--pattern', '--pattern', [CompletionResultType]::ParameterName, 'A regular expression for the lines of a log, whose named groups are fields of --map; repeatable')
            [CompletionResult]::new('--table', '--table', [CompletionResultType]::ParameterName, 'The table to read, in an SQLite file where several fit; repeatable')
            [CompletionResult]::new('--done-when', '--done-when', [CompletionResultType]::ParameterName, 'What a table says of a request that was processed, such as state=shipped, or done_at=*; repeatable')
            [CompletionResult]::new('--log-format', '--log-format', [CompletionResultType]::ParameterName, 'A file with the log_format directive of an nginx log')
            [CompletionResult]::new('--tz', '--tz', [CompletionResultType]::ParameterName, 'The zone of times that name none, such as Europe/Berlin or +02:00 [default: UTC]')
            [CompletionResult]::new('--date-order', '--date-order', [CompletionResultType]::ParameterName, 'How to read dates such as 01/02/2027')
            [CompletionResult]::new('--to', '--to', [CompletionResultType]::ParameterName, 'Send each operation to this URL')
            [CompletionResult]::new('--exec', '--exec', [CompletionResultType]::ParameterName, 'Run this shell command for each operation, with the body on stdin and HOOKSLEUTH_* variables')
            [CompletionResult]::new('--exec-dir', '--exec-dir', [CompletionResultType]::ParameterName, 'The folder in which --exec runs')
            [CompletionResult]::new('--target', '--target', [CompletionResultType]::ParameterName, 'The target''s name in the ledger: needed with --exec, and for a URL that changes')
            [CompletionResult]::new('--sign-with', '--sign-with', [CompletionResultType]::ParameterName, 'Sign with the target''s own secret: env:NAME or file:PATH')
            [CompletionResult]::new('--retry-on', '--retry-on', [CompletionResultType]::ParameterName, 'Statuses after which the target has surely not done the work, so that it is tried again')
            [CompletionResult]::new('--external-id', '--external-id', [CompletionResultType]::ParameterName, 'Where the answer''s JSON has the id of what was done, such as data.id')
            [CompletionResult]::new('-H', '-H ', [CompletionResultType]::ParameterName, 'A header to add, such as ''Authorization: Bearer …'', or ''NAME: env:VARIABLE''; repeatable')
            [CompletionResult]::new('--header', '--header', [CompletionResultType]::ParameterName, 'A header to add, such as ''Authorization: Bearer …'', or ''NAME: env:VARIABLE''; repeatable')
            [CompletionResult]::new('--ca-cert', '--ca-cert', [CompletionResultType]::ParameterName, 'Trust only the certificate authorities in this PEM file')
            [CompletionResult]::new('--timeout', '--timeout', [CompletionResultType]::ParameterName, 'How long one attempt may take')
            [CompletionResult]::new('--concurrency', '--concurrency', [CompletionResultType]::ParameterName, 'How many resources are sent for at once')
            [CompletionResult]::new('--rate', '--rate', [CompletionResultType]::ParameterName, 'At most this many attempts a second')
            [CompletionResult]::new('--max-age', '--max-age', [CompletionResultType]::ParameterName, 'Fail an operation whose delivery is older than this')
            [CompletionResult]::new('-o', '-o', [CompletionResultType]::ParameterName, 'Write to this file, in the format that its extension names')
            [CompletionResult]::new('--output', '--output', [CompletionResultType]::ParameterName, 'Write to this file, in the format that its extension names')
            [CompletionResult]::new('--secret', '--secret', [CompletionResultType]::ParameterName, 'A signing secret or public key, as env:NAME, file:PATH or empty; PROVIDER=SOURCE binds it to one provider; repeatable [default: $HOOKSLEUTH_SECRET]')
            [CompletionResult]::new('--param', '--param', [CompletionResultType]::ParameterName, 'Another input of a signature scheme, such as PayPal''s webhook_id')
            [CompletionResult]::new('--config', '--config', [CompletionResultType]::ParameterName, 'A TOML file of secrets, operation rules, a lifecycle, providers and routes [default: $HOOKSLEUTH_CONFIG]')
            [CompletionResult]::new('--ledger', '--ledger', [CompletionResultType]::ParameterName, 'A SQLite file or a postgres:// URL [default: $HOOKSLEUTH_LEDGER, else one in your data folder]')
            [CompletionResult]::new('--lock-timeout', '--lock-timeout', [CompletionResultType]::ParameterName, 'How long to wait for a ledger that another process has locked [default: 15s; for listen, 4s]')
            [CompletionResult]::new('--dry-run', '--dry-run', [CompletionResultType]::ParameterName, 'Show the plan, and change nothing')
            [CompletionResult]::new('-y', '-y', [CompletionResultType]::ParameterName, 'Do not ask before sending')
            [CompletionResult]::new('--yes', '--yes', [CompletionResultType]::ParameterName, 'Do not ask before sending')
            [CompletionResult]::new('--from-ledger', '--from-ledger', [CompletionResultType]::ParameterName, 'Replay the evidence that the ledger holds')
            [CompletionResult]::new('--fresh', '--fresh', [CompletionResultType]::ParameterName, 'For CI: use a throwaway ledger, ignore the answers in the evidence, and take bare payloads as fixtures')
            [CompletionResult]::new('--unpause', '--unpause', [CompletionResultType]::ParameterName, 'Try at once, although the target told an earlier run to wait')
            [CompletionResult]::new('-v', '-v', [CompletionResultType]::ParameterName, 'Name each file that was skipped')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Name each file that was skipped')
            [CompletionResult]::new('--no-rules', '--no-rules', [CompletionResultType]::ParameterName, 'Drop the rules that the target was given last. With no rules, each change is its own operation')
            [CompletionResult]::new('--trust-unverified', '--trust-unverified', [CompletionResultType]::ParameterName, 'Also send what is unsigned or cannot be verified; never what is invalid')
            [CompletionResult]::new('--idempotent-target', '--idempotent-target', [CompletionResultType]::ParameterName, 'The target dedupes by itself, so an attempt whose result is unknown may be made again')
            [CompletionResult]::new('--json', '--json', [CompletionResultType]::ParameterName, 'Short for --format json')
            [CompletionResult]::new('--reveal', '--reveal', [CompletionResultType]::ParameterName, 'Show customer data and credentials, which are masked otherwise')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help; --help has every option')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help; --help has every option')
            break
        }
        'hooksleuth;status' {
            [CompletionResult]::new('--target', '--target', [CompletionResultType]::ParameterName, 'Only this target, by name or URL')
            [CompletionResult]::new('--format', '--format', [CompletionResultType]::ParameterName, 'format')
            [CompletionResult]::new('-o', '-o', [CompletionResultType]::ParameterName, 'Write to this file, in the format that its extension names')
            [CompletionResult]::new('--output', '--output', [CompletionResultType]::ParameterName, 'Write to this file, in the format that its extension names')
            [CompletionResult]::new('--secret', '--secret', [CompletionResultType]::ParameterName, 'A signing secret or public key, as env:NAME, file:PATH or empty; PROVIDER=SOURCE binds it to one provider; repeatable [default: $HOOKSLEUTH_SECRET]')
            [CompletionResult]::new('--param', '--param', [CompletionResultType]::ParameterName, 'Another input of a signature scheme, such as PayPal''s webhook_id')
            [CompletionResult]::new('--config', '--config', [CompletionResultType]::ParameterName, 'A TOML file of secrets, operation rules, a lifecycle, providers and routes [default: $HOOKSLEUTH_CONFIG]')
            [CompletionResult]::new('--ledger', '--ledger', [CompletionResultType]::ParameterName, 'A SQLite file or a postgres:// URL [default: $HOOKSLEUTH_LEDGER, else one in your data folder]')
            [CompletionResult]::new('--lock-timeout', '--lock-timeout', [CompletionResultType]::ParameterName, 'How long to wait for a ledger that another process has locked [default: 15s; for listen, 4s]')
            [CompletionResult]::new('--all', '--all', [CompletionResultType]::ParameterName, 'Give every group in full, although they fill more than a screen')
            [CompletionResult]::new('--json', '--json', [CompletionResultType]::ParameterName, 'Short for --format json')
            [CompletionResult]::new('--reveal', '--reveal', [CompletionResultType]::ParameterName, 'Show customer data and credentials, which are masked otherwise')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help; --help has every option')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help; --help has every option')
            break
        }
        'hooksleuth;ledger' {
            [CompletionResult]::new('--secret', '--secret', [CompletionResultType]::ParameterName, 'A signing secret or public key, as env:NAME, file:PATH or empty; PROVIDER=SOURCE binds it to one provider; repeatable [default: $HOOKSLEUTH_SECRET]')
            [CompletionResult]::new('--param', '--param', [CompletionResultType]::ParameterName, 'Another input of a signature scheme, such as PayPal''s webhook_id')
            [CompletionResult]::new('--config', '--config', [CompletionResultType]::ParameterName, 'A TOML file of secrets, operation rules, a lifecycle, providers and routes [default: $HOOKSLEUTH_CONFIG]')
            [CompletionResult]::new('--ledger', '--ledger', [CompletionResultType]::ParameterName, 'A SQLite file or a postgres:// URL [default: $HOOKSLEUTH_LEDGER, else one in your data folder]')
            [CompletionResult]::new('--lock-timeout', '--lock-timeout', [CompletionResultType]::ParameterName, 'How long to wait for a ledger that another process has locked [default: 15s; for listen, 4s]')
            [CompletionResult]::new('--json', '--json', [CompletionResultType]::ParameterName, 'Short for --format json')
            [CompletionResult]::new('--reveal', '--reveal', [CompletionResultType]::ParameterName, 'Show customer data and credentials, which are masked otherwise')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help; --help has every option')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help; --help has every option')
            [CompletionResult]::new('list', 'list', [CompletionResultType]::ParameterValue, 'List operations and their states')
            [CompletionResult]::new('show', 'show', [CompletionResultType]::ParameterValue, 'Show an order''s or an operation''s trail: deliveries, answers and decisions, and what to run next')
            [CompletionResult]::new('retry', 'retry', [CompletionResultType]::ParameterValue, 'Queue what failed, for one more attempt')
            [CompletionResult]::new('resolve', 'resolve', [CompletionResultType]::ParameterValue, 'Record what you found out about an operation')
            [CompletionResult]::new('reconcile', 'reconcile', [CompletionResultType]::ParameterValue, 'Settle uncertain operations by asking the system that would have done the work')
            [CompletionResult]::new('prune', 'prune', [CompletionResultType]::ParameterValue, 'Erase old bodies and headers, and keep the keys, hashes and times that dedupe needs')
            [CompletionResult]::new('copy', 'copy', [CompletionResultType]::ParameterValue, 'Copy the whole ledger, with its states and history, to an empty one, and retire this one')
            [CompletionResult]::new('help', 'help', [CompletionResultType]::ParameterValue, 'Print this message or the help of the given subcommand(s)')
            break
        }
        'hooksleuth;ledger;list' {
            [CompletionResult]::new('--state', '--state', [CompletionResultType]::ParameterName, 'Only operations in these states')
            [CompletionResult]::new('--reason', '--reason', [CompletionResultType]::ParameterName, 'Only those that are in their state for this reason')
            [CompletionResult]::new('--target', '--target', [CompletionResultType]::ParameterName, 'Only this target, by name or URL')
            [CompletionResult]::new('--format', '--format', [CompletionResultType]::ParameterName, 'format')
            [CompletionResult]::new('--resource', '--resource', [CompletionResultType]::ParameterName, 'Only this resource, such as an order''s id')
            [CompletionResult]::new('--topic', '--topic', [CompletionResultType]::ParameterName, 'Only this topic; * stands for any text')
            [CompletionResult]::new('--registration', '--registration', [CompletionResultType]::ParameterName, 'Only this webhook')
            [CompletionResult]::new('--receiver', '--receiver', [CompletionResultType]::ParameterName, 'Only what was sent here')
            [CompletionResult]::new('--source', '--source', [CompletionResultType]::ParameterName, 'Only this shop or account')
            [CompletionResult]::new('--provider', '--provider', [CompletionResultType]::ParameterName, 'Only this provider. It is also taken to have sent any payload that has no headers')
            [CompletionResult]::new('--since', '--since', [CompletionResultType]::ParameterName, 'Only what arrived at this time or later; 3h means three hours ago')
            [CompletionResult]::new('--until', '--until', [CompletionResultType]::ParameterName, 'Only what arrived by the end of this time or day')
            [CompletionResult]::new('-o', '-o', [CompletionResultType]::ParameterName, 'Write to this file, in the format that its extension names')
            [CompletionResult]::new('--output', '--output', [CompletionResultType]::ParameterName, 'Write to this file, in the format that its extension names')
            [CompletionResult]::new('--secret', '--secret', [CompletionResultType]::ParameterName, 'A signing secret or public key, as env:NAME, file:PATH or empty; PROVIDER=SOURCE binds it to one provider; repeatable [default: $HOOKSLEUTH_SECRET]')
            [CompletionResult]::new('--param', '--param', [CompletionResultType]::ParameterName, 'Another input of a signature scheme, such as PayPal''s webhook_id')
            [CompletionResult]::new('--config', '--config', [CompletionResultType]::ParameterName, 'A TOML file of secrets, operation rules, a lifecycle, providers and routes [default: $HOOKSLEUTH_CONFIG]')
            [CompletionResult]::new('--ledger', '--ledger', [CompletionResultType]::ParameterName, 'A SQLite file or a postgres:// URL [default: $HOOKSLEUTH_LEDGER, else one in your data folder]')
            [CompletionResult]::new('--lock-timeout', '--lock-timeout', [CompletionResultType]::ParameterName, 'How long to wait for a ledger that another process has locked [default: 15s; for listen, 4s]')
            [CompletionResult]::new('--json', '--json', [CompletionResultType]::ParameterName, 'Short for --format json')
            [CompletionResult]::new('--reveal', '--reveal', [CompletionResultType]::ParameterName, 'Show customer data and credentials, which are masked otherwise')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help; --help has every option')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help; --help has every option')
            break
        }
        'hooksleuth;ledger;show' {
            [CompletionResult]::new('--target', '--target', [CompletionResultType]::ParameterName, 'The target, where several have this id')
            [CompletionResult]::new('--scope', '--scope', [CompletionResultType]::ParameterName, 'The provider, `live` or `test`, or the source, where several have this id')
            [CompletionResult]::new('--format', '--format', [CompletionResultType]::ParameterName, 'format')
            [CompletionResult]::new('-o', '-o', [CompletionResultType]::ParameterName, 'Write to this file, in the format that its extension names')
            [CompletionResult]::new('--output', '--output', [CompletionResultType]::ParameterName, 'Write to this file, in the format that its extension names')
            [CompletionResult]::new('--secret', '--secret', [CompletionResultType]::ParameterName, 'A signing secret or public key, as env:NAME, file:PATH or empty; PROVIDER=SOURCE binds it to one provider; repeatable [default: $HOOKSLEUTH_SECRET]')
            [CompletionResult]::new('--param', '--param', [CompletionResultType]::ParameterName, 'Another input of a signature scheme, such as PayPal''s webhook_id')
            [CompletionResult]::new('--config', '--config', [CompletionResultType]::ParameterName, 'A TOML file of secrets, operation rules, a lifecycle, providers and routes [default: $HOOKSLEUTH_CONFIG]')
            [CompletionResult]::new('--ledger', '--ledger', [CompletionResultType]::ParameterName, 'A SQLite file or a postgres:// URL [default: $HOOKSLEUTH_LEDGER, else one in your data folder]')
            [CompletionResult]::new('--lock-timeout', '--lock-timeout', [CompletionResultType]::ParameterName, 'How long to wait for a ledger that another process has locked [default: 15s; for listen, 4s]')
            [CompletionResult]::new('--json', '--json', [CompletionResultType]::ParameterName, 'Short for --format json')
            [CompletionResult]::new('--reveal', '--reveal', [CompletionResultType]::ParameterName, 'Show customer data and credentials, which are masked otherwise')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help; --help has every option')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help; --help has every option')
            break
        }
        'hooksleuth;ledger;retry' {
            [CompletionResult]::new('--state', '--state', [CompletionResultType]::ParameterName, 'Retry what is in these states. Any but failed may do the work twice [default: failed]')
            [CompletionResult]::new('--reason', '--reason', [CompletionResultType]::ParameterName, 'Only those that are in their state for this reason')
            [CompletionResult]::new('--target', '--target', [CompletionResultType]::ParameterName, 'The target, where several have this id')
            [CompletionResult]::new('--scope', '--scope', [CompletionResultType]::ParameterName, 'The provider, `live` or `test`, or the source, where several have this id')
            [CompletionResult]::new('--secret', '--secret', [CompletionResultType]::ParameterName, 'A signing secret or public key, as env:NAME, file:PATH or empty; PROVIDER=SOURCE binds it to one provider; repeatable [default: $HOOKSLEUTH_SECRET]')
            [CompletionResult]::new('--param', '--param', [CompletionResultType]::ParameterName, 'Another input of a signature scheme, such as PayPal''s webhook_id')
            [CompletionResult]::new('--config', '--config', [CompletionResultType]::ParameterName, 'A TOML file of secrets, operation rules, a lifecycle, providers and routes [default: $HOOKSLEUTH_CONFIG]')
            [CompletionResult]::new('--ledger', '--ledger', [CompletionResultType]::ParameterName, 'A SQLite file or a postgres:// URL [default: $HOOKSLEUTH_LEDGER, else one in your data folder]')
            [CompletionResult]::new('--lock-timeout', '--lock-timeout', [CompletionResultType]::ParameterName, 'How long to wait for a ledger that another process has locked [default: 15s; for listen, 4s]')
            [CompletionResult]::new('-y', '-y', [CompletionResultType]::ParameterName, 'Do not ask before queuing all that are uncertain, held or accepted')
            [CompletionResult]::new('--yes', '--yes', [CompletionResultType]::ParameterName, 'Do not ask before queuing all that are uncertain, held or accepted')
            [CompletionResult]::new('--json', '--json', [CompletionResultType]::ParameterName, 'Short for --format json')
            [CompletionResult]::new('--reveal', '--reveal', [CompletionResultType]::ParameterName, 'Show customer data and credentials, which are masked otherwise')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help; --help has every option')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help; --help has every option')
            break
        }
        'hooksleuth;ledger;resolve' {
            [CompletionResult]::new('--as', '--as', [CompletionResultType]::ParameterName, 'done: the effect exists. absent: it does not, so it may be sent. abandoned: never send it')
            [CompletionResult]::new('--note', '--note', [CompletionResultType]::ParameterName, 'How you know. It is kept with your name and the time')
            [CompletionResult]::new('--external-id', '--external-id', [CompletionResultType]::ParameterName, 'The id of what was done, such as the shipment''s')
            [CompletionResult]::new('--target', '--target', [CompletionResultType]::ParameterName, 'The target, where several have this id')
            [CompletionResult]::new('--scope', '--scope', [CompletionResultType]::ParameterName, 'The provider, `live` or `test`, or the source, where several have this id')
            [CompletionResult]::new('--secret', '--secret', [CompletionResultType]::ParameterName, 'A signing secret or public key, as env:NAME, file:PATH or empty; PROVIDER=SOURCE binds it to one provider; repeatable [default: $HOOKSLEUTH_SECRET]')
            [CompletionResult]::new('--param', '--param', [CompletionResultType]::ParameterName, 'Another input of a signature scheme, such as PayPal''s webhook_id')
            [CompletionResult]::new('--config', '--config', [CompletionResultType]::ParameterName, 'A TOML file of secrets, operation rules, a lifecycle, providers and routes [default: $HOOKSLEUTH_CONFIG]')
            [CompletionResult]::new('--ledger', '--ledger', [CompletionResultType]::ParameterName, 'A SQLite file or a postgres:// URL [default: $HOOKSLEUTH_LEDGER, else one in your data folder]')
            [CompletionResult]::new('--lock-timeout', '--lock-timeout', [CompletionResultType]::ParameterName, 'How long to wait for a ledger that another process has locked [default: 15s; for listen, 4s]')
            [CompletionResult]::new('--json', '--json', [CompletionResultType]::ParameterName, 'Short for --format json')
            [CompletionResult]::new('--reveal', '--reveal', [CompletionResultType]::ParameterName, 'Show customer data and credentials, which are masked otherwise')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help; --help has every option')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help; --help has every option')
            break
        }
        'hooksleuth;ledger;reconcile' {
            [CompletionResult]::new('--exec', '--exec', [CompletionResultType]::ParameterName, 'A shell command, run for each, that prints `done [ID]` or `absent`')
            [CompletionResult]::new('--effects', '--effects', [CompletionResultType]::ParameterName, 'A table of what was really done')
            [CompletionResult]::new('--effects-as-of', '--effects-as-of', [CompletionResultType]::ParameterName, 'When the table of effects was exported: it holds all that was done until then [default: its last row]')
            [CompletionResult]::new('--target', '--target', [CompletionResultType]::ParameterName, 'The target that the answers are about, where several have uncertain operations')
            [CompletionResult]::new('--timeout', '--timeout', [CompletionResultType]::ParameterName, 'How long the command may take')
            [CompletionResult]::new('--resource', '--resource', [CompletionResultType]::ParameterName, 'Only this resource, such as an order''s id')
            [CompletionResult]::new('--topic', '--topic', [CompletionResultType]::ParameterName, 'Only this topic; * stands for any text')
            [CompletionResult]::new('--registration', '--registration', [CompletionResultType]::ParameterName, 'Only this webhook')
            [CompletionResult]::new('--receiver', '--receiver', [CompletionResultType]::ParameterName, 'Only what was sent here')
            [CompletionResult]::new('--source', '--source', [CompletionResultType]::ParameterName, 'Only this shop or account')
            [CompletionResult]::new('--provider', '--provider', [CompletionResultType]::ParameterName, 'Only this provider. It is also taken to have sent any payload that has no headers')
            [CompletionResult]::new('--since', '--since', [CompletionResultType]::ParameterName, 'Only what arrived at this time or later; 3h means three hours ago')
            [CompletionResult]::new('--until', '--until', [CompletionResultType]::ParameterName, 'Only what arrived by the end of this time or day')
            [CompletionResult]::new('--map', '--map', [CompletionResultType]::ParameterName, 'The column or JSON path that holds a field, such as body=raw_json; repeatable')
            [CompletionResult]::new('--pattern', '--pattern', [CompletionResultType]::ParameterName, 'A regular expression for the lines of a log, whose named groups are fields of --map; repeatable')
            [CompletionResult]::new('--table', '--table', [CompletionResultType]::ParameterName, 'The table to read, in an SQLite file where several fit; repeatable')
            [CompletionResult]::new('--done-when', '--done-when', [CompletionResultType]::ParameterName, 'What a table says of a request that was processed, such as state=shipped, or done_at=*; repeatable')
            [CompletionResult]::new('--log-format', '--log-format', [CompletionResultType]::ParameterName, 'A file with the log_format directive of an nginx log')
            [CompletionResult]::new('--tz', '--tz', [CompletionResultType]::ParameterName, 'The zone of times that name none, such as Europe/Berlin or +02:00 [default: UTC]')
            [CompletionResult]::new('--date-order', '--date-order', [CompletionResultType]::ParameterName, 'How to read dates such as 01/02/2027')
            [CompletionResult]::new('--secret', '--secret', [CompletionResultType]::ParameterName, 'A signing secret or public key, as env:NAME, file:PATH or empty; PROVIDER=SOURCE binds it to one provider; repeatable [default: $HOOKSLEUTH_SECRET]')
            [CompletionResult]::new('--param', '--param', [CompletionResultType]::ParameterName, 'Another input of a signature scheme, such as PayPal''s webhook_id')
            [CompletionResult]::new('--config', '--config', [CompletionResultType]::ParameterName, 'A TOML file of secrets, operation rules, a lifecycle, providers and routes [default: $HOOKSLEUTH_CONFIG]')
            [CompletionResult]::new('--ledger', '--ledger', [CompletionResultType]::ParameterName, 'A SQLite file or a postgres:// URL [default: $HOOKSLEUTH_LEDGER, else one in your data folder]')
            [CompletionResult]::new('--lock-timeout', '--lock-timeout', [CompletionResultType]::ParameterName, 'How long to wait for a ledger that another process has locked [default: 15s; for listen, 4s]')
            [CompletionResult]::new('-v', '-v', [CompletionResultType]::ParameterName, 'Name each file that was skipped')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Name each file that was skipped')
            [CompletionResult]::new('--json', '--json', [CompletionResultType]::ParameterName, 'Short for --format json')
            [CompletionResult]::new('--reveal', '--reveal', [CompletionResultType]::ParameterName, 'Show customer data and credentials, which are masked otherwise')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help; --help has every option')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help; --help has every option')
            break
        }
        'hooksleuth;ledger;prune' {
            [CompletionResult]::new('--older-than', '--older-than', [CompletionResultType]::ParameterName, 'By the time of arrival, or of import where that is not known')
            [CompletionResult]::new('--secret', '--secret', [CompletionResultType]::ParameterName, 'A signing secret or public key, as env:NAME, file:PATH or empty; PROVIDER=SOURCE binds it to one provider; repeatable [default: $HOOKSLEUTH_SECRET]')
            [CompletionResult]::new('--param', '--param', [CompletionResultType]::ParameterName, 'Another input of a signature scheme, such as PayPal''s webhook_id')
            [CompletionResult]::new('--config', '--config', [CompletionResultType]::ParameterName, 'A TOML file of secrets, operation rules, a lifecycle, providers and routes [default: $HOOKSLEUTH_CONFIG]')
            [CompletionResult]::new('--ledger', '--ledger', [CompletionResultType]::ParameterName, 'A SQLite file or a postgres:// URL [default: $HOOKSLEUTH_LEDGER, else one in your data folder]')
            [CompletionResult]::new('--lock-timeout', '--lock-timeout', [CompletionResultType]::ParameterName, 'How long to wait for a ledger that another process has locked [default: 15s; for listen, 4s]')
            [CompletionResult]::new('--json', '--json', [CompletionResultType]::ParameterName, 'Short for --format json')
            [CompletionResult]::new('--reveal', '--reveal', [CompletionResultType]::ParameterName, 'Show customer data and credentials, which are masked otherwise')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help; --help has every option')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help; --help has every option')
            break
        }
        'hooksleuth;ledger;copy' {
            [CompletionResult]::new('--to', '--to', [CompletionResultType]::ParameterName, 'A SQLite file or a postgres:// URL')
            [CompletionResult]::new('--secret', '--secret', [CompletionResultType]::ParameterName, 'A signing secret or public key, as env:NAME, file:PATH or empty; PROVIDER=SOURCE binds it to one provider; repeatable [default: $HOOKSLEUTH_SECRET]')
            [CompletionResult]::new('--param', '--param', [CompletionResultType]::ParameterName, 'Another input of a signature scheme, such as PayPal''s webhook_id')
            [CompletionResult]::new('--config', '--config', [CompletionResultType]::ParameterName, 'A TOML file of secrets, operation rules, a lifecycle, providers and routes [default: $HOOKSLEUTH_CONFIG]')
            [CompletionResult]::new('--ledger', '--ledger', [CompletionResultType]::ParameterName, 'A SQLite file or a postgres:// URL [default: $HOOKSLEUTH_LEDGER, else one in your data folder]')
            [CompletionResult]::new('--lock-timeout', '--lock-timeout', [CompletionResultType]::ParameterName, 'How long to wait for a ledger that another process has locked [default: 15s; for listen, 4s]')
            [CompletionResult]::new('--json', '--json', [CompletionResultType]::ParameterName, 'Short for --format json')
            [CompletionResult]::new('--reveal', '--reveal', [CompletionResultType]::ParameterName, 'Show customer data and credentials, which are masked otherwise')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help; --help has every option')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help; --help has every option')
            break
        }
        'hooksleuth;ledger;help' {
            [CompletionResult]::new('list', 'list', [CompletionResultType]::ParameterValue, 'List operations and their states')
            [CompletionResult]::new('show', 'show', [CompletionResultType]::ParameterValue, 'Show an order''s or an operation''s trail: deliveries, answers and decisions, and what to run next')
            [CompletionResult]::new('retry', 'retry', [CompletionResultType]::ParameterValue, 'Queue what failed, for one more attempt')
            [CompletionResult]::new('resolve', 'resolve', [CompletionResultType]::ParameterValue, 'Record what you found out about an operation')
            [CompletionResult]::new('reconcile', 'reconcile', [CompletionResultType]::ParameterValue, 'Settle uncertain operations by asking the system that would have done the work')
            [CompletionResult]::new('prune', 'prune', [CompletionResultType]::ParameterValue, 'Erase old bodies and headers, and keep the keys, hashes and times that dedupe needs')
            [CompletionResult]::new('copy', 'copy', [CompletionResultType]::ParameterValue, 'Copy the whole ledger, with its states and history, to an empty one, and retire this one')
            [CompletionResult]::new('help', 'help', [CompletionResultType]::ParameterValue, 'Print this message or the help of the given subcommand(s)')
            break
        }
        'hooksleuth;ledger;help;list' {
            break
        }
        'hooksleuth;ledger;help;show' {
            break
        }
        'hooksleuth;ledger;help;retry' {
            break
        }
        'hooksleuth;ledger;help;resolve' {
            break
        }
        'hooksleuth;ledger;help;reconcile' {
            break
        }
        'hooksleuth;ledger;help;prune' {
            break
        }
        'hooksleuth;ledger;help;copy' {
            break
        }
        'hooksleuth;ledger;help;help' {
            break
        }
        'hooksleuth;import' {
            [CompletionResult]::new('--format', '--format', [CompletionResultType]::ParameterName, 'format')
            [CompletionResult]::new('--resource', '--resource', [CompletionResultType]::ParameterName, 'Only this resource, such as an order''s id')
            [CompletionResult]::new('--topic', '--topic', [CompletionResultType]::ParameterName, 'Only this topic; * stands for any text')
            [CompletionResult]::new('--registration', '--registration', [CompletionResultType]::ParameterName, 'Only this webhook')
            [CompletionResult]::new('--receiver', '--receiver', [CompletionResultType]::ParameterName, 'Only what was sent here')
            [CompletionResult]::new('--source', '--source', [CompletionResultType]::ParameterName, 'Only this shop or account')
            [CompletionResult]::new('--provider', '--provider', [CompletionResultType]::ParameterName, 'Only this provider. It is also taken to have sent any payload that has no headers')
            [CompletionResult]::new('--since', '--since', [CompletionResultType]::ParameterName, 'Only what arrived at this time or later; 3h means three hours ago')
            [CompletionResult]::new('--until', '--until', [CompletionResultType]::ParameterName, 'Only what arrived by the end of this time or day')
            [CompletionResult]::new('--map', '--map', [CompletionResultType]::ParameterName, 'The column or JSON path that holds a field, such as body=raw_json; repeatable')
            [CompletionResult]::new('--pattern', '--pattern', [CompletionResultType]::ParameterName, 'A regular expression for the lines of a log, whose named groups are fields of --map; repeatable')
            [CompletionResult]::new('--table', '--table', [CompletionResultType]::ParameterName, 'The table to read, in an SQLite file where several fit; repeatable')
            [CompletionResult]::new('--done-when', '--done-when', [CompletionResultType]::ParameterName, 'What a table says of a request that was processed, such as state=shipped, or done_at=*; repeatable')
            [CompletionResult]::new('--log-format', '--log-format', [CompletionResultType]::ParameterName, 'A file with the log_format directive of an nginx log')
            [CompletionResult]::new('--tz', '--tz', [CompletionResultType]::ParameterName, 'The zone of times that name none, such as Europe/Berlin or +02:00 [default: UTC]')
            [CompletionResult]::new('--date-order', '--date-order', [CompletionResultType]::ParameterName, 'How to read dates such as 01/02/2027')
            [CompletionResult]::new('--key', '--key', [CompletionResultType]::ParameterName, 'One operation key for every change, such as ''ship:{resource}''')
            [CompletionResult]::new('-o', '-o', [CompletionResultType]::ParameterName, 'Write to this file, in the format that its extension names')
            [CompletionResult]::new('--output', '--output', [CompletionResultType]::ParameterName, 'Write to this file, in the format that its extension names')
            [CompletionResult]::new('--secret', '--secret', [CompletionResultType]::ParameterName, 'A signing secret or public key, as env:NAME, file:PATH or empty; PROVIDER=SOURCE binds it to one provider; repeatable [default: $HOOKSLEUTH_SECRET]')
            [CompletionResult]::new('--param', '--param', [CompletionResultType]::ParameterName, 'Another input of a signature scheme, such as PayPal''s webhook_id')
            [CompletionResult]::new('--config', '--config', [CompletionResultType]::ParameterName, 'A TOML file of secrets, operation rules, a lifecycle, providers and routes [default: $HOOKSLEUTH_CONFIG]')
            [CompletionResult]::new('--ledger', '--ledger', [CompletionResultType]::ParameterName, 'A SQLite file or a postgres:// URL [default: $HOOKSLEUTH_LEDGER, else one in your data folder]')
            [CompletionResult]::new('--lock-timeout', '--lock-timeout', [CompletionResultType]::ParameterName, 'How long to wait for a ledger that another process has locked [default: 15s; for listen, 4s]')
            [CompletionResult]::new('-v', '-v', [CompletionResultType]::ParameterName, 'Name each file that was skipped')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Name each file that was skipped')
            [CompletionResult]::new('--json', '--json', [CompletionResultType]::ParameterName, 'Short for --format json')
            [CompletionResult]::new('--reveal', '--reveal', [CompletionResultType]::ParameterName, 'Show customer data and credentials, which are masked otherwise')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help; --help has every option')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help; --help has every option')
            break
        }
        'hooksleuth;export' {
            [CompletionResult]::new('--format', '--format', [CompletionResultType]::ParameterName, 'format')
            [CompletionResult]::new('--key', '--key', [CompletionResultType]::ParameterName, 'One operation key for every change, such as ''ship:{resource}''')
            [CompletionResult]::new('--resource', '--resource', [CompletionResultType]::ParameterName, 'Only this resource, such as an order''s id')
            [CompletionResult]::new('--topic', '--topic', [CompletionResultType]::ParameterName, 'Only this topic; * stands for any text')
            [CompletionResult]::new('--registration', '--registration', [CompletionResultType]::ParameterName, 'Only this webhook')
            [CompletionResult]::new('--receiver', '--receiver', [CompletionResultType]::ParameterName, 'Only what was sent here')
            [CompletionResult]::new('--source', '--source', [CompletionResultType]::ParameterName, 'Only this shop or account')
            [CompletionResult]::new('--provider', '--provider', [CompletionResultType]::ParameterName, 'Only this provider. It is also taken to have sent any payload that has no headers')
            [CompletionResult]::new('--since', '--since', [CompletionResultType]::ParameterName, 'Only what arrived at this time or later; 3h means three hours ago')
            [CompletionResult]::new('--until', '--until', [CompletionResultType]::ParameterName, 'Only what arrived by the end of this time or day')
            [CompletionResult]::new('--map', '--map', [CompletionResultType]::ParameterName, 'The column or JSON path that holds a field, such as body=raw_json; repeatable')
            [CompletionResult]::new('--pattern', '--pattern', [CompletionResultType]::ParameterName, 'A regular expression for the lines of a log, whose named groups are fields of --map; repeatable')
            [CompletionResult]::new('--table', '--table', [CompletionResultType]::ParameterName, 'The table to read, in an SQLite file where several fit; repeatable')
            [CompletionResult]::new('--done-when', '--done-when', [CompletionResultType]::ParameterName, 'What a table says of a request that was processed, such as state=shipped, or done_at=*; repeatable')
            [CompletionResult]::new('--log-format', '--log-format', [CompletionResultType]::ParameterName, 'A file with the log_format directive of an nginx log')
            [CompletionResult]::new('--tz', '--tz', [CompletionResultType]::ParameterName, 'The zone of times that name none, such as Europe/Berlin or +02:00 [default: UTC]')
            [CompletionResult]::new('--date-order', '--date-order', [CompletionResultType]::ParameterName, 'How to read dates such as 01/02/2027')
            [CompletionResult]::new('-o', '-o', [CompletionResultType]::ParameterName, 'Write to this file, in the format that its extension names')
            [CompletionResult]::new('--output', '--output', [CompletionResultType]::ParameterName, 'Write to this file, in the format that its extension names')
            [CompletionResult]::new('--secret', '--secret', [CompletionResultType]::ParameterName, 'A signing secret or public key, as env:NAME, file:PATH or empty; PROVIDER=SOURCE binds it to one provider; repeatable [default: $HOOKSLEUTH_SECRET]')
            [CompletionResult]::new('--param', '--param', [CompletionResultType]::ParameterName, 'Another input of a signature scheme, such as PayPal''s webhook_id')
            [CompletionResult]::new('--config', '--config', [CompletionResultType]::ParameterName, 'A TOML file of secrets, operation rules, a lifecycle, providers and routes [default: $HOOKSLEUTH_CONFIG]')
            [CompletionResult]::new('--ledger', '--ledger', [CompletionResultType]::ParameterName, 'A SQLite file or a postgres:// URL [default: $HOOKSLEUTH_LEDGER, else one in your data folder]')
            [CompletionResult]::new('--lock-timeout', '--lock-timeout', [CompletionResultType]::ParameterName, 'How long to wait for a ledger that another process has locked [default: 15s; for listen, 4s]')
            [CompletionResult]::new('-v', '-v', [CompletionResultType]::ParameterName, 'Name each file that was skipped')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Name each file that was skipped')
            [CompletionResult]::new('--json', '--json', [CompletionResultType]::ParameterName, 'Short for --format json')
            [CompletionResult]::new('--reveal', '--reveal', [CompletionResultType]::ParameterName, 'Show customer data and credentials, which are masked otherwise')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help; --help has every option')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help; --help has every option')
            break
        }
        'hooksleuth;listen' {
            [CompletionResult]::new('--bind', '--bind', [CompletionResultType]::ParameterName, 'The address to listen on')
            [CompletionResult]::new('--provider', '--provider', [CompletionResultType]::ParameterName, 'Refuse requests from any other provider; repeatable')
            [CompletionResult]::new('--max-body', '--max-body', [CompletionResultType]::ParameterName, 'Answer 413 to a larger body')
            [CompletionResult]::new('--retain', '--retain', [CompletionResultType]::ParameterName, 'Erase requests that are older than this and settled, as `ledger prune` does')
            [CompletionResult]::new('--key', '--key', [CompletionResultType]::ParameterName, 'One operation key for every change, such as ''ship:{resource}''')
            [CompletionResult]::new('--verify-token', '--verify-token', [CompletionResultType]::ParameterName, 'The token that Meta''s challenge must hold: env:NAME or file:PATH')
            [CompletionResult]::new('--reconcile', '--reconcile', [CompletionResultType]::ParameterName, 'A shell command that settles each uncertain operation, by printing `done [ID]` or `absent`')
            [CompletionResult]::new('--to', '--to', [CompletionResultType]::ParameterName, 'Send each operation to this URL')
            [CompletionResult]::new('--exec', '--exec', [CompletionResultType]::ParameterName, 'Run this shell command for each operation, with the body on stdin and HOOKSLEUTH_* variables')
            [CompletionResult]::new('--exec-dir', '--exec-dir', [CompletionResultType]::ParameterName, 'The folder in which --exec runs')
            [CompletionResult]::new('--target', '--target', [CompletionResultType]::ParameterName, 'The target''s name in the ledger: needed with --exec, and for a URL that changes')
            [CompletionResult]::new('--sign-with', '--sign-with', [CompletionResultType]::ParameterName, 'Sign with the target''s own secret: env:NAME or file:PATH')
            [CompletionResult]::new('--retry-on', '--retry-on', [CompletionResultType]::ParameterName, 'Statuses after which the target has surely not done the work, so that it is tried again')
            [CompletionResult]::new('--external-id', '--external-id', [CompletionResultType]::ParameterName, 'Where the answer''s JSON has the id of what was done, such as data.id')
            [CompletionResult]::new('-H', '-H ', [CompletionResultType]::ParameterName, 'A header to add, such as ''Authorization: Bearer …'', or ''NAME: env:VARIABLE''; repeatable')
            [CompletionResult]::new('--header', '--header', [CompletionResultType]::ParameterName, 'A header to add, such as ''Authorization: Bearer …'', or ''NAME: env:VARIABLE''; repeatable')
            [CompletionResult]::new('--ca-cert', '--ca-cert', [CompletionResultType]::ParameterName, 'Trust only the certificate authorities in this PEM file')
            [CompletionResult]::new('--timeout', '--timeout', [CompletionResultType]::ParameterName, 'How long one attempt may take')
            [CompletionResult]::new('--concurrency', '--concurrency', [CompletionResultType]::ParameterName, 'How many resources are sent for at once')
            [CompletionResult]::new('--rate', '--rate', [CompletionResultType]::ParameterName, 'At most this many attempts a second')
            [CompletionResult]::new('--max-age', '--max-age', [CompletionResultType]::ParameterName, 'Fail an operation whose delivery is older than this')
            [CompletionResult]::new('--secret', '--secret', [CompletionResultType]::ParameterName, 'A signing secret or public key, as env:NAME, file:PATH or empty; PROVIDER=SOURCE binds it to one provider; repeatable [default: $HOOKSLEUTH_SECRET]')
            [CompletionResult]::new('--param', '--param', [CompletionResultType]::ParameterName, 'Another input of a signature scheme, such as PayPal''s webhook_id')
            [CompletionResult]::new('--config', '--config', [CompletionResultType]::ParameterName, 'A TOML file of secrets, operation rules, a lifecycle, providers and routes [default: $HOOKSLEUTH_CONFIG]')
            [CompletionResult]::new('--ledger', '--ledger', [CompletionResultType]::ParameterName, 'A SQLite file or a postgres:// URL [default: $HOOKSLEUTH_LEDGER, else one in your data folder]')
            [CompletionResult]::new('--lock-timeout', '--lock-timeout', [CompletionResultType]::ParameterName, 'How long to wait for a ledger that another process has locked [default: 15s; for listen, 4s]')
            [CompletionResult]::new('--at-most-once', '--at-most-once', [CompletionResultType]::ParameterName, 'Retry nothing that the target refused or may have done, although its provider would')
            [CompletionResult]::new('--no-rules', '--no-rules', [CompletionResultType]::ParameterName, 'Drop the rules that the target was given last. With no rules, each change is its own operation')
            [CompletionResult]::new('--trust-unverified', '--trust-unverified', [CompletionResultType]::ParameterName, 'Also send what is unsigned or cannot be verified; never what is invalid')
            [CompletionResult]::new('--idempotent-target', '--idempotent-target', [CompletionResultType]::ParameterName, 'The target dedupes by itself, so an attempt whose result is unknown may be made again')
            [CompletionResult]::new('--json', '--json', [CompletionResultType]::ParameterName, 'Short for --format json')
            [CompletionResult]::new('--reveal', '--reveal', [CompletionResultType]::ParameterName, 'Show customer data and credentials, which are masked otherwise')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help; --help has every option')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help; --help has every option')
            break
        }
        'hooksleuth;drill' {
            [CompletionResult]::new('--sample', '--sample', [CompletionResultType]::ParameterName, 'Use built-in payloads, of woocommerce, stripe, github, shopify, standard-webhooks or svix; repeatable')
            [CompletionResult]::new('--to', '--to', [CompletionResultType]::ParameterName, 'The receiver under test')
            [CompletionResult]::new('--sign-with', '--sign-with', [CompletionResultType]::ParameterName, 'The receiver''s secret: env:NAME or file:PATH')
            [CompletionResult]::new('--probe', '--probe', [CompletionResultType]::ParameterName, 'A shell command that prints the number of effects so far')
            [CompletionResult]::new('--downstream', '--downstream', [CompletionResultType]::ParameterName, 'Stand in, at this address, for the API that the receiver calls, and count the calls')
            [CompletionResult]::new('--start', '--start', [CompletionResultType]::ParameterName, 'A shell command that runs the receiver in the foreground, so that it can be killed')
            [CompletionResult]::new('--reset', '--reset', [CompletionResultType]::ParameterName, 'A shell command to run before each scenario. The fixtures then keep their ids')
            [CompletionResult]::new('--state', '--state', [CompletionResultType]::ParameterName, 'A shell command that prints the state of the resource in $HOOKSLEUTH_RESOURCE')
            [CompletionResult]::new('--settle', '--settle', [CompletionResultType]::ParameterName, 'The least time to wait for work after an answer. Calibration adds what it shows to be needed')
            [CompletionResult]::new('--only', '--only', [CompletionResultType]::ParameterName, 'Run only these scenarios')
            [CompletionResult]::new('--require', '--require', [CompletionResultType]::ParameterName, 'Fail if one of these runs on no topic; `all` is every scenario')
            [CompletionResult]::new('--report-junit', '--report-junit', [CompletionResultType]::ParameterName, 'Also write the results as JUnit XML')
            [CompletionResult]::new('-H', '-H ', [CompletionResultType]::ParameterName, 'A header to add, such as ''Authorization: Bearer …'', or ''NAME: env:VARIABLE''; repeatable')
            [CompletionResult]::new('--header', '--header', [CompletionResultType]::ParameterName, 'A header to add, such as ''Authorization: Bearer …'', or ''NAME: env:VARIABLE''; repeatable')
            [CompletionResult]::new('--ca-cert', '--ca-cert', [CompletionResultType]::ParameterName, 'Trust only the certificate authorities in this PEM file')
            [CompletionResult]::new('--timeout', '--timeout', [CompletionResultType]::ParameterName, 'How long one attempt may take')
            [CompletionResult]::new('--format', '--format', [CompletionResultType]::ParameterName, 'format')
            [CompletionResult]::new('--key', '--key', [CompletionResultType]::ParameterName, 'One operation key for every change, such as ''ship:{resource}''')
            [CompletionResult]::new('--resource', '--resource', [CompletionResultType]::ParameterName, 'Only this resource, such as an order''s id')
            [CompletionResult]::new('--topic', '--topic', [CompletionResultType]::ParameterName, 'Only this topic; * stands for any text')
            [CompletionResult]::new('--registration', '--registration', [CompletionResultType]::ParameterName, 'Only this webhook')
            [CompletionResult]::new('--receiver', '--receiver', [CompletionResultType]::ParameterName, 'Only what was sent here')
            [CompletionResult]::new('--source', '--source', [CompletionResultType]::ParameterName, 'Only this shop or account')
            [CompletionResult]::new('--provider', '--provider', [CompletionResultType]::ParameterName, 'Only this provider. It is also taken to have sent any payload that has no headers')
            [CompletionResult]::new('--since', '--since', [CompletionResultType]::ParameterName, 'Only what arrived at this time or later; 3h means three hours ago')
            [CompletionResult]::new('--until', '--until', [CompletionResultType]::ParameterName, 'Only what arrived by the end of this time or day')
            [CompletionResult]::new('--map', '--map', [CompletionResultType]::ParameterName, 'The column or JSON path that holds a field, such as body=raw_json; repeatable')
            [CompletionResult]::new('--pattern', '--pattern', [CompletionResultType]::ParameterName, 'A regular expression for the lines of a log, whose named groups are fields of --map; repeatable')
            [CompletionResult]::new('--table', '--table', [CompletionResultType]::ParameterName, 'The table to read, in an SQLite file where several fit; repeatable')
            [CompletionResult]::new('--done-when', '--done-when', [CompletionResultType]::ParameterName, 'What a table says of a request that was processed, such as state=shipped, or done_at=*; repeatable')
            [CompletionResult]::new('--log-format', '--log-format', [CompletionResultType]::ParameterName, 'A file with the log_format directive of an nginx log')
            [CompletionResult]::new('--tz', '--tz', [CompletionResultType]::ParameterName, 'The zone of times that name none, such as Europe/Berlin or +02:00 [default: UTC]')
            [CompletionResult]::new('--date-order', '--date-order', [CompletionResultType]::ParameterName, 'How to read dates such as 01/02/2027')
            [CompletionResult]::new('-o', '-o', [CompletionResultType]::ParameterName, 'Write to this file, in the format that its extension names')
            [CompletionResult]::new('--output', '--output', [CompletionResultType]::ParameterName, 'Write to this file, in the format that its extension names')
            [CompletionResult]::new('--secret', '--secret', [CompletionResultType]::ParameterName, 'A signing secret or public key, as env:NAME, file:PATH or empty; PROVIDER=SOURCE binds it to one provider; repeatable [default: $HOOKSLEUTH_SECRET]')
            [CompletionResult]::new('--param', '--param', [CompletionResultType]::ParameterName, 'Another input of a signature scheme, such as PayPal''s webhook_id')
            [CompletionResult]::new('--config', '--config', [CompletionResultType]::ParameterName, 'A TOML file of secrets, operation rules, a lifecycle, providers and routes [default: $HOOKSLEUTH_CONFIG]')
            [CompletionResult]::new('--ledger', '--ledger', [CompletionResultType]::ParameterName, 'A SQLite file or a postgres:// URL [default: $HOOKSLEUTH_LEDGER, else one in your data folder]')
            [CompletionResult]::new('--lock-timeout', '--lock-timeout', [CompletionResultType]::ParameterName, 'How long to wait for a ledger that another process has locked [default: 15s; for listen, 4s]')
            [CompletionResult]::new('-y', '-y', [CompletionResultType]::ParameterName, 'Allow a receiver beyond loopback, where the effects will be real')
            [CompletionResult]::new('--yes', '--yes', [CompletionResultType]::ParameterName, 'Allow a receiver beyond loopback, where the effects will be real')
            [CompletionResult]::new('-v', '-v', [CompletionResultType]::ParameterName, 'Name each file that was skipped')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Name each file that was skipped')
            [CompletionResult]::new('--json', '--json', [CompletionResultType]::ParameterName, 'Short for --format json')
            [CompletionResult]::new('--reveal', '--reveal', [CompletionResultType]::ParameterName, 'Show customer data and credentials, which are masked otherwise')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help; --help has every option')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help; --help has every option')
            break
        }
        'hooksleuth;completions' {
            [CompletionResult]::new('--secret', '--secret', [CompletionResultType]::ParameterName, 'A signing secret or public key, as env:NAME, file:PATH or empty; PROVIDER=SOURCE binds it to one provider; repeatable [default: $HOOKSLEUTH_SECRET]')
            [CompletionResult]::new('--param', '--param', [CompletionResultType]::ParameterName, 'Another input of a signature scheme, such as PayPal''s webhook_id')
            [CompletionResult]::new('--config', '--config', [CompletionResultType]::ParameterName, 'A TOML file of secrets, operation rules, a lifecycle, providers and routes [default: $HOOKSLEUTH_CONFIG]')
            [CompletionResult]::new('--ledger', '--ledger', [CompletionResultType]::ParameterName, 'A SQLite file or a postgres:// URL [default: $HOOKSLEUTH_LEDGER, else one in your data folder]')
            [CompletionResult]::new('--lock-timeout', '--lock-timeout', [CompletionResultType]::ParameterName, 'How long to wait for a ledger that another process has locked [default: 15s; for listen, 4s]')
            [CompletionResult]::new('--json', '--json', [CompletionResultType]::ParameterName, 'Short for --format json')
            [CompletionResult]::new('--reveal', '--reveal', [CompletionResultType]::ParameterName, 'Show customer data and credentials, which are masked otherwise')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help; --help has every option')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help; --help has every option')
            break
        }
        'hooksleuth;man' {
            [CompletionResult]::new('--secret', '--secret', [CompletionResultType]::ParameterName, 'A signing secret or public key, as env:NAME, file:PATH or empty; PROVIDER=SOURCE binds it to one provider; repeatable [default: $HOOKSLEUTH_SECRET]')
            [CompletionResult]::new('--param', '--param', [CompletionResultType]::ParameterName, 'Another input of a signature scheme, such as PayPal''s webhook_id')
            [CompletionResult]::new('--config', '--config', [CompletionResultType]::ParameterName, 'A TOML file of secrets, operation rules, a lifecycle, providers and routes [default: $HOOKSLEUTH_CONFIG]')
            [CompletionResult]::new('--ledger', '--ledger', [CompletionResultType]::ParameterName, 'A SQLite file or a postgres:// URL [default: $HOOKSLEUTH_LEDGER, else one in your data folder]')
            [CompletionResult]::new('--lock-timeout', '--lock-timeout', [CompletionResultType]::ParameterName, 'How long to wait for a ledger that another process has locked [default: 15s; for listen, 4s]')
            [CompletionResult]::new('--json', '--json', [CompletionResultType]::ParameterName, 'Short for --format json')
            [CompletionResult]::new('--reveal', '--reveal', [CompletionResultType]::ParameterName, 'Show customer data and credentials, which are masked otherwise')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help; --help has every option')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help; --help has every option')
            break
        }
        'hooksleuth;help' {
            [CompletionResult]::new('explain', 'explain', [CompletionResultType]::ParameterValue, 'Say what repeated, what was lost, and what to do')
            [CompletionResult]::new('fingerprint', 'fingerprint', [CompletionResultType]::ParameterValue, 'List each delivery with its webhook, delivery, event, resource and operation identity')
            [CompletionResult]::new('compare', 'compare', [CompletionResultType]::ParameterValue, 'Show two deliveries side by side, how they relate, and the fields that differ')
            [CompletionResult]::new('registrations', 'registrations', [CompletionResultType]::ParameterValue, 'Show who sends what where, and which webhooks duplicate each other')
            [CompletionResult]::new('verify', 'verify', [CompletionResultType]::ParameterValue, 'Check signatures, and find the cause of each mismatch')
            [CompletionResult]::new('sign', 'sign', [CompletionResultType]::ParameterValue, 'Print the headers that a provider would send with a body')
            [CompletionResult]::new('keys', 'keys', [CompletionResultType]::ParameterValue, 'Try ways of deduplicating: which let repeats through, and which drop real changes')
            [CompletionResult]::new('pull', 'pull', [CompletionResultType]::ParameterValue, 'Ask the provider what an outage missed, and keep its answer as evidence')
            [CompletionResult]::new('replay', 'replay', [CompletionResultType]::ParameterValue, 'Apply each operation once: to the ledger alone, to a URL, or to a command')
            [CompletionResult]::new('status', 'status', [CompletionResultType]::ParameterValue, 'Say what needs you: what is uncertain, failed, held, queued or withheld, and what to run')
            [CompletionResult]::new('ledger', 'ledger', [CompletionResultType]::ParameterValue, 'See and settle operations')
            [CompletionResult]::new('import', 'import', [CompletionResultType]::ParameterValue, 'Keep evidence in the ledger, for the other commands and for SQL')
            [CompletionResult]::new('export', 'export', [CompletionResultType]::ParameterValue, 'Write deliveries out as fixtures, with pseudonyms in place of customer data')
            [CompletionResult]::new('listen', 'listen', [CompletionResultType]::ParameterValue, 'Receive webhooks: verify, store, acknowledge, forward, and retry as the provider would')
            [CompletionResult]::new('drill', 'drill', [CompletionResultType]::ParameterValue, 'Test a receiver for idempotency, with payloads or captures as its fixtures')
            [CompletionResult]::new('completions', 'completions', [CompletionResultType]::ParameterValue, 'Print a shell''s completion script')
            [CompletionResult]::new('man', 'man', [CompletionResultType]::ParameterValue, 'Write a manual page for each command')
            [CompletionResult]::new('help', 'help', [CompletionResultType]::ParameterValue, 'Print this message or the help of the given subcommand(s)')
            break
        }
        'hooksleuth;help;explain' {
            break
        }
        'hooksleuth;help;fingerprint' {
            break
        }
        'hooksleuth;help;compare' {
            break
        }
        'hooksleuth;help;registrations' {
            break
        }
        'hooksleuth;help;verify' {
            break
        }
        'hooksleuth;help;sign' {
            break
        }
        'hooksleuth;help;keys' {
            break
        }
        'hooksleuth;help;pull' {
            break
        }
        'hooksleuth;help;replay' {
            break
        }
        'hooksleuth;help;status' {
            break
        }
        'hooksleuth;help;ledger' {
            [CompletionResult]::new('list', 'list', [CompletionResultType]::ParameterValue, 'List operations and their states')
            [CompletionResult]::new('show', 'show', [CompletionResultType]::ParameterValue, 'Show an order''s or an operation''s trail: deliveries, answers and decisions, and what to run next')
            [CompletionResult]::new('retry', 'retry', [CompletionResultType]::ParameterValue, 'Queue what failed, for one more attempt')
            [CompletionResult]::new('resolve', 'resolve', [CompletionResultType]::ParameterValue, 'Record what you found out about an operation')
            [CompletionResult]::new('reconcile', 'reconcile', [CompletionResultType]::ParameterValue, 'Settle uncertain operations by asking the system that would have done the work')
            [CompletionResult]::new('prune', 'prune', [CompletionResultType]::ParameterValue, 'Erase old bodies and headers, and keep the keys, hashes and times that dedupe needs')
            [CompletionResult]::new('copy', 'copy', [CompletionResultType]::ParameterValue, 'Copy the whole ledger, with its states and history, to an empty one, and retire this one')
            break
        }
        'hooksleuth;help;ledger;list' {
            break
        }
        'hooksleuth;help;ledger;show' {
            break
        }
        'hooksleuth;help;ledger;retry' {
            break
        }
        'hooksleuth;help;ledger;resolve' {
            break
        }
        'hooksleuth;help;ledger;reconcile' {
            break
        }
        'hooksleuth;help;ledger;prune' {
            break
        }
        'hooksleuth;help;ledger;copy' {
            break
        }
        'hooksleuth;help;import' {
            break
        }
        'hooksleuth;help;export' {
            break
        }
        'hooksleuth;help;listen' {
            break
        }
        'hooksleuth;help;drill' {
            break
        }
        'hooksleuth;help;completions' {
            break
        }
        'hooksleuth;help;man' {
            break
        }
        'hooksleuth;help;help' {
            break
        }
    })

    $completions.Where{ $_.CompletionText -like "$wordToComplete*" } |
        Sort-Object -Property ListItemText
}
