import django.contrib.postgres.indexes
import django.db.models.deletion
import django.utils.timezone
import tenants.columns
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('tenants', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='Response',
            fields=[
                ('id', tenants.columns.Id(db_collation='C', primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('origin', tenants.columns.Id(db_collation='C')),
                ('key_id', tenants.columns.Id(db_collation='C', null=True)),
                ('subject_id', tenants.columns.Text(null=True)),
                ('run_id', tenants.columns.Id(db_collation='C', null=True)),
                ('hidden', models.BooleanField(default=False)),
                ('position', models.PositiveIntegerField()),
                ('agent_version', models.PositiveIntegerField(null=True)),
                ('trace_id', tenants.columns.Id(db_collation='C', null=True)),
                ('status', tenants.columns.Id(db_collation='C', default='completed')),
                ('reason', tenants.columns.Text(null=True)),
                ('input', tenants.columns.Text()),
                ('output_text', tenants.columns.Text()),
                ('tool_calls', tenants.columns.Document(null=True)),
                ('feedback_comment', tenants.columns.Text(null=True)),
                ('outcome', tenants.columns.Id(db_collation='C')),
                ('rating', tenants.columns.Id(db_collation='C', null=True)),
                ('tools_called', tenants.columns.Texts(base_field=tenants.columns.Text(), default=list, size=None)),
                ('tools_failed', tenants.columns.Texts(base_field=tenants.columns.Text(), default=list, size=None)),
                ('tools_unknown', tenants.columns.Texts(base_field=tenants.columns.Text(), default=list, size=None)),
                ('tools_found', tenants.columns.Texts(base_field=tenants.columns.Text(), default=None, null=True, size=None)),
                ('empty_searches', models.PositiveIntegerField(default=0)),
                ('skills_loaded', tenants.columns.Texts(base_field=tenants.columns.Text(), default=list, size=None)),
                ('model', tenants.columns.Text(null=True)),
                ('input_tokens', models.BigIntegerField(null=True)),
                ('cached_input_tokens', models.BigIntegerField(null=True)),
                ('output_tokens', models.BigIntegerField(null=True)),
                ('cost_eur', tenants.columns.Euros(decimal_places=12, max_digits=24, null=True)),
                ('latency_ms', models.BigIntegerField(null=True)),
            ],
            options={
                'abstract': False,
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='Agent',
            fields=[
                ('id', tenants.columns.Id(db_collation='C', primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('name', tenants.columns.Text()),
                ('version', models.PositiveIntegerField(null=True)),
                ('last_number', models.PositiveIntegerField(default=0)),
                ('deleted_at', models.DateTimeField(null=True)),
                ('organisation', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='tenants.organisation')),
                ('source', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='copies', to='runtime.agent')),
            ],
            options={
                'abstract': False,
                'default_permissions': ('edit', 'publish'),
            },
        ),
        migrations.CreateModel(
            name='AgentVersion',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('number', models.PositiveIntegerField()),
                ('status', tenants.columns.Id(db_collation='C', default='draft')),
                ('content', tenants.columns.Document()),
                ('base', models.PositiveIntegerField(null=True)),
                ('created_by', tenants.columns.Id(db_collation='C')),
                ('proposal_id', tenants.columns.Id(db_collation='C', null=True)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('updated_at', models.DateTimeField(auto_now=True)),
                ('published_at', models.DateTimeField(null=True)),
                ('parent', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='versions', to='runtime.agent')),
            ],
            options={
                'abstract': False,
                'default_permissions': (),
            },
        ),
        migrations.AddField(
            model_name='agent',
            name='current',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='runtime.agentversion'),
        ),
        migrations.CreateModel(
            name='ChatModel',
            fields=[
                ('id', tenants.columns.Id(db_collation='C', primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('name', tenants.columns.Text()),
                ('provider', tenants.columns.Id(db_collation='C')),
                ('base_url', tenants.columns.Text(null=True)),
                ('sealed_key', tenants.columns.Text(null=True)),
                ('upstream_model', tenants.columns.Text(null=True)),
                ('parameters', tenants.columns.Document(default=dict)),
                ('input_price_eur', tenants.columns.Euros(decimal_places=12, max_digits=24, null=True)),
                ('cached_input_price_eur', tenants.columns.Euros(decimal_places=12, max_digits=24, null=True)),
                ('output_price_eur', tenants.columns.Euros(decimal_places=12, max_digits=24, null=True)),
                ('max_concurrency', models.PositiveIntegerField(default=32)),
                ('routes_to', tenants.columns.Texts(base_field=tenants.columns.Text(), default=list, size=None)),
                ('organisation', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='tenants.organisation')),
            ],
            options={
                'verbose_name': 'model',
                'abstract': False,
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='Connector',
            fields=[
                ('id', tenants.columns.Id(db_collation='C', primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('sealed_headers', tenants.columns.Text(null=True)),
                ('name', tenants.columns.Text()),
                ('url', tenants.columns.Text()),
                ('variables', tenants.columns.Document(default=dict)),
                ('refreshed_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('organisation', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='tenants.organisation')),
            ],
            options={
                'abstract': False,
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='Credential',
            fields=[
                ('id', tenants.columns.Id(db_collation='C', primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('sealed', tenants.columns.Text()),
                ('organisation', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='tenants.organisation')),
            ],
            options={
                'abstract': False,
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='MemoryStore',
            fields=[
                ('id', tenants.columns.Id(db_collation='C', primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('name', tenants.columns.Text()),
                ('organisation', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='tenants.organisation')),
            ],
            options={
                'abstract': False,
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='Memory',
            fields=[
                ('id', tenants.columns.Id(db_collation='C', primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('kind', tenants.columns.Id(db_collation='C')),
                ('text', tenants.columns.Text()),
                ('subject_id', tenants.columns.Text(null=True)),
                ('agent_id', tenants.columns.Id(db_collation='C', null=True)),
                ('organisation', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='tenants.organisation')),
                ('store', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='records', to='runtime.memorystore')),
            ],
            options={
                'verbose_name': 'memory record',
                'abstract': False,
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='Prompt',
            fields=[
                ('id', tenants.columns.Id(db_collation='C', primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('name', tenants.columns.Text()),
                ('version', models.PositiveIntegerField(null=True)),
                ('last_number', models.PositiveIntegerField(default=0)),
                ('deleted_at', models.DateTimeField(null=True)),
                ('organisation', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='tenants.organisation')),
                ('source', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='copies', to='runtime.prompt')),
            ],
            options={
                'abstract': False,
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='PromptVersion',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('number', models.PositiveIntegerField()),
                ('status', tenants.columns.Id(db_collation='C', default='draft')),
                ('content', tenants.columns.Document()),
                ('base', models.PositiveIntegerField(null=True)),
                ('created_by', tenants.columns.Id(db_collation='C')),
                ('proposal_id', tenants.columns.Id(db_collation='C', null=True)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('updated_at', models.DateTimeField(auto_now=True)),
                ('published_at', models.DateTimeField(null=True)),
                ('parent', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='versions', to='runtime.prompt')),
            ],
            options={
                'abstract': False,
                'default_permissions': (),
            },
        ),
        migrations.AddField(
            model_name='prompt',
            name='current',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='runtime.promptversion'),
        ),
        migrations.CreateModel(
            name='Trace',
            fields=[
                ('response', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='trace', serialize=False, to='runtime.response')),
                ('system', tenants.columns.Text(null=True)),
                ('messages', tenants.columns.Document()),
                ('details', tenants.columns.Document(default=dict)),
            ],
            options={
                'default_permissions': (),
            },
        ),
        migrations.AddField(
            model_name='response',
            name='agent',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='runtime.agent'),
        ),
        migrations.AddField(
            model_name='response',
            name='organisation',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='tenants.organisation'),
        ),
        migrations.CreateModel(
            name='Skill',
            fields=[
                ('id', tenants.columns.Id(db_collation='C', primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('name', tenants.columns.Text()),
                ('version', models.PositiveIntegerField(null=True)),
                ('last_number', models.PositiveIntegerField(default=0)),
                ('deleted_at', models.DateTimeField(null=True)),
                ('organisation', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='tenants.organisation')),
                ('source', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='copies', to='runtime.skill')),
            ],
            options={
                'abstract': False,
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='SkillVersion',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('number', models.PositiveIntegerField()),
                ('status', tenants.columns.Id(db_collation='C', default='draft')),
                ('content', tenants.columns.Document()),
                ('base', models.PositiveIntegerField(null=True)),
                ('created_by', tenants.columns.Id(db_collation='C')),
                ('proposal_id', tenants.columns.Id(db_collation='C', null=True)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('updated_at', models.DateTimeField(auto_now=True)),
                ('published_at', models.DateTimeField(null=True)),
                ('parent', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='versions', to='runtime.skill')),
            ],
            options={
                'abstract': False,
                'default_permissions': (),
            },
        ),
        migrations.AddField(
            model_name='skill',
            name='current',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='runtime.skillversion'),
        ),
        migrations.CreateModel(
            name='Opening',
            fields=[
                ('thread_id', tenants.columns.Id(db_collation='C', primary_key=True, serialize=False)),
                ('subject_id', tenants.columns.Text()),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('organisation', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='tenants.organisation')),
            ],
            options={
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='SpanSet',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('trace_id', tenants.columns.Id(db_collation='C')),
                ('subject_id', tenants.columns.Text(null=True)),
                ('operations', tenants.columns.Document()),
                ('updated_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('organisation', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='tenants.organisation')),
                ('response', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='runtime.response')),
            ],
            options={
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='Thread',
            fields=[
                ('id', tenants.columns.Id(db_collation='C', primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('origin', tenants.columns.Id(db_collation='C')),
                ('key_id', tenants.columns.Id(db_collation='C', null=True)),
                ('subject_id', tenants.columns.Text(null=True)),
                ('run_id', tenants.columns.Id(db_collation='C', null=True)),
                ('hidden', models.BooleanField(default=False)),
                ('external_id', tenants.columns.Text(null=True)),
                ('metadata', tenants.columns.Document(default=dict)),
                ('imported_messages', models.PositiveIntegerField(default=0)),
                ('turn_count', models.PositiveIntegerField(default=0)),
                ('preview', tenants.columns.Text(default='')),
                ('tools', tenants.columns.Texts(base_field=tenants.columns.Text(), default=list, size=None)),
                ('outcome', tenants.columns.Id(db_collation='C', default='ok')),
                ('updated_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('agent', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='runtime.agent')),
                ('organisation', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='tenants.organisation')),
            ],
            options={
                'abstract': False,
                'default_permissions': (),
            },
        ),
        migrations.AddField(
            model_name='response',
            name='thread',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='responses', to='runtime.thread'),
        ),
        migrations.CreateModel(
            name='Tool',
            fields=[
                ('id', tenants.columns.Id(db_collation='C', primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('sealed_headers', tenants.columns.Text(null=True)),
                ('name', tenants.columns.Text()),
                ('description', tenants.columns.Text()),
                ('parameters', tenants.columns.Document()),
                ('http', tenants.columns.Document(null=True)),
                ('variables', tenants.columns.Document(default=dict)),
                ('remote_name', tenants.columns.Text(null=True)),
                ('withdrawn', models.BooleanField(default=False)),
                ('connector', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='tools', to='runtime.connector')),
                ('organisation', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='tenants.organisation')),
            ],
            options={
                'abstract': False,
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='Upload',
            fields=[
                ('id', tenants.columns.Id(db_collation='C', primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('lease_holder', tenants.columns.Id(db_collation='C', null=True)),
                ('lease_until', models.DateTimeField(null=True)),
                ('name', tenants.columns.Text()),
                ('created_by', tenants.columns.Id(db_collation='C')),
                ('status', tenants.columns.Id(db_collation='C', default='queued')),
                ('size', models.BigIntegerField(default=0)),
                ('done', models.BigIntegerField(default=0)),
                ('imported', models.BigIntegerField(default=0)),
                ('skipped', models.BigIntegerField(default=0)),
                ('refused', models.BigIntegerField(default=0)),
                ('errors', tenants.columns.Document(default=list)),
                ('organisation', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='tenants.organisation')),
            ],
            options={
                'abstract': False,
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='UploadPart',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('first_line', models.BigIntegerField()),
                ('content', models.BinaryField()),
                ('upload', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='parts', to='runtime.upload')),
            ],
            options={
                'default_permissions': (),
            },
        ),
        migrations.AddConstraint(
            model_name='agentversion',
            constraint=models.UniqueConstraint(fields=('parent', 'number'), name='agentversion_number'),
        ),
        migrations.AddIndex(
            model_name='agent',
            index=models.Index(fields=['organisation', '-id'], name='agent_newest'),
        ),
        migrations.AddConstraint(
            model_name='agent',
            constraint=models.UniqueConstraint(condition=models.Q(('deleted_at', None)), fields=('organisation', 'name'), name='agent_name'),
        ),
        migrations.AddConstraint(
            model_name='chatmodel',
            constraint=models.UniqueConstraint(fields=('organisation', 'name'), name='model_name'),
        ),
        migrations.AddConstraint(
            model_name='connector',
            constraint=models.UniqueConstraint(fields=('organisation', 'name'), name='connector_name'),
        ),
        migrations.AddConstraint(
            model_name='memorystore',
            constraint=models.UniqueConstraint(fields=('organisation', 'name'), name='memory_store_name'),
        ),
        migrations.AddIndex(
            model_name='memory',
            index=models.Index(fields=['organisation', '-id'], name='memory_newest'),
        ),
        migrations.AddIndex(
            model_name='memory',
            index=models.Index(fields=['store', 'subject_id', '-id'], name='memory_of'),
        ),
        migrations.AddConstraint(
            model_name='promptversion',
            constraint=models.UniqueConstraint(fields=('parent', 'number'), name='promptversion_number'),
        ),
        migrations.AddIndex(
            model_name='prompt',
            index=models.Index(fields=['organisation', '-id'], name='prompt_newest'),
        ),
        migrations.AddConstraint(
            model_name='prompt',
            constraint=models.UniqueConstraint(condition=models.Q(('deleted_at', None)), fields=('organisation', 'name'), name='prompt_name'),
        ),
        migrations.AddConstraint(
            model_name='skillversion',
            constraint=models.UniqueConstraint(fields=('parent', 'number'), name='skillversion_number'),
        ),
        migrations.AddIndex(
            model_name='skill',
            index=models.Index(fields=['organisation', '-id'], name='skill_newest'),
        ),
        migrations.AddConstraint(
            model_name='skill',
            constraint=models.UniqueConstraint(condition=models.Q(('deleted_at', None)), fields=('organisation', 'name'), name='skill_name'),
        ),
        migrations.AddConstraint(
            model_name='spanset',
            constraint=models.UniqueConstraint(fields=('organisation', 'trace_id'), name='spans_of_trace'),
        ),
        migrations.AddIndex(
            model_name='thread',
            index=models.Index(fields=['organisation', '-id'], name='thread_newest'),
        ),
        migrations.AddIndex(
            model_name='thread',
            index=models.Index(fields=['agent', 'id'], name='thread_by_agent'),
        ),
        migrations.AddIndex(
            model_name='thread',
            index=models.Index(condition=models.Q(('subject_id__isnull', False)), fields=['organisation', 'subject_id', 'id'], name='thread_by_subject_id'),
        ),
        migrations.AddIndex(
            model_name='thread',
            index=models.Index(condition=models.Q(('key_id__isnull', False)), fields=['organisation', 'key_id', 'id'], name='thread_by_key_id'),
        ),
        migrations.AddIndex(
            model_name='thread',
            index=models.Index(condition=models.Q(('outcome', 'ok'), _negated=True), fields=['organisation', 'outcome', 'id'], name='thread_by_outcome'),
        ),
        migrations.AddIndex(
            model_name='thread',
            index=models.Index(fields=['organisation', 'origin', 'id'], name='thread_by_origin'),
        ),
        migrations.AddIndex(
            model_name='thread',
            index=models.Index(condition=models.Q(('run_id__isnull', False)), fields=['run_id'], name='thread_of_run'),
        ),
        migrations.AddIndex(
            model_name='thread',
            index=models.Index(condition=models.Q(('run_id', None)), fields=['organisation', '-id'], name='thread_browsed'),
        ),
        migrations.AddIndex(
            model_name='thread',
            index=models.Index(condition=models.Q(('outcome', 'ok'), _negated=True), fields=['agent', 'outcome', 'id'], name='thread_troubled'),
        ),
        migrations.AddIndex(
            model_name='thread',
            index=models.Index(fields=['organisation', 'updated_at'], name='thread_idle'),
        ),
        migrations.AddIndex(
            model_name='thread',
            index=django.contrib.postgres.indexes.GinIndex(fields=['tools'], name='thread_tools'),
        ),
        migrations.AddConstraint(
            model_name='thread',
            constraint=models.UniqueConstraint(condition=models.Q(('external_id__isnull', False)), fields=('agent', 'external_id'), name='thread_external'),
        ),
        migrations.AddIndex(
            model_name='response',
            index=models.Index(fields=['organisation', '-id'], name='response_newest'),
        ),
        migrations.AddIndex(
            model_name='response',
            index=models.Index(fields=['agent', 'id'], name='response_by_agent'),
        ),
        migrations.AddIndex(
            model_name='response',
            index=models.Index(condition=models.Q(('subject_id__isnull', False)), fields=['organisation', 'subject_id', 'id'], name='response_by_subject_id'),
        ),
        migrations.AddIndex(
            model_name='response',
            index=models.Index(condition=models.Q(('key_id__isnull', False)), fields=['organisation', 'key_id', 'id'], name='response_by_key_id'),
        ),
        migrations.AddIndex(
            model_name='response',
            index=models.Index(condition=models.Q(('outcome', 'ok'), _negated=True), fields=['organisation', 'outcome', 'id'], name='response_by_outcome'),
        ),
        migrations.AddIndex(
            model_name='response',
            index=models.Index(fields=['organisation', 'origin', 'id'], name='response_by_origin'),
        ),
        migrations.AddIndex(
            model_name='response',
            index=models.Index(fields=['thread', 'position'], name='response_in_thread'),
        ),
        migrations.AddIndex(
            model_name='response',
            index=models.Index(condition=models.Q(('origin__in', ('live', 'import', 'otlp'))), fields=['agent', 'created_at'], name='response_traffic'),
        ),
        migrations.AddIndex(
            model_name='response',
            index=models.Index(condition=models.Q(('trace_id__isnull', False)), fields=['trace_id'], name='response_trace'),
        ),
        migrations.AddConstraint(
            model_name='tool',
            constraint=models.UniqueConstraint(fields=('organisation', 'name'), name='tool_name'),
        ),
        migrations.AddIndex(
            model_name='upload',
            index=models.Index(fields=['organisation', '-id'], name='upload_newest'),
        ),
        migrations.AddIndex(
            model_name='upload',
            index=models.Index(condition=models.Q(('status__in', ('queued', 'running'))), fields=['id'], name='upload_unfinished'),
        ),
    ]
