import django.utils.timezone
import tenants.columns
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
    ]

    operations = [
        migrations.CreateModel(
            name='Agent',
            fields=[
                ('id', tenants.columns.Id(primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('name', tenants.columns.Text()),
                ('version', models.PositiveIntegerField(null=True)),
                ('last_number', models.PositiveIntegerField(default=0)),
                ('deleted_at', models.DateTimeField(null=True)),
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
                ('status', tenants.columns.Id(default='draft')),
                ('content', tenants.columns.Document()),
                ('base', models.PositiveIntegerField(null=True)),
                ('created_by', tenants.columns.Id()),
                ('proposal_id', tenants.columns.Id(null=True)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('updated_at', models.DateTimeField(auto_now=True)),
                ('published_at', models.DateTimeField(null=True)),
            ],
            options={
                'abstract': False,
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='ChatModel',
            fields=[
                ('id', tenants.columns.Id(primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('name', tenants.columns.Text()),
                ('provider', tenants.columns.Id()),
                ('base_url', tenants.columns.Text(null=True)),
                ('sealed_key', tenants.columns.Text(null=True)),
                ('upstream_model', tenants.columns.Text(null=True)),
                ('parameters', tenants.columns.Document(default=dict)),
                ('input_price_eur', tenants.columns.Euros(decimal_places=12, max_digits=24, null=True)),
                ('cached_input_price_eur', tenants.columns.Euros(decimal_places=12, max_digits=24, null=True)),
                ('output_price_eur', tenants.columns.Euros(decimal_places=12, max_digits=24, null=True)),
                ('max_concurrency', models.PositiveIntegerField(default=32)),
                ('routes_to', tenants.columns.Texts(base_field=tenants.columns.Text(), default=list, size=None)),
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
                ('id', tenants.columns.Id(primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('name', tenants.columns.Text()),
                ('url', tenants.columns.Text()),
                ('sealed_headers', tenants.columns.Text(null=True)),
                ('variables', tenants.columns.Document(default=dict)),
            ],
            options={
                'abstract': False,
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='Credential',
            fields=[
                ('id', tenants.columns.Id(primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('sealed', tenants.columns.Text()),
            ],
            options={
                'abstract': False,
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='Memory',
            fields=[
                ('id', tenants.columns.Id(primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('kind', tenants.columns.Id()),
                ('text', tenants.columns.Text()),
                ('subject_id', tenants.columns.Text(null=True)),
                ('agent_id', tenants.columns.Id(null=True)),
            ],
            options={
                'verbose_name': 'memory record',
                'abstract': False,
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='MemoryStore',
            fields=[
                ('id', tenants.columns.Id(primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('name', tenants.columns.Text()),
            ],
            options={
                'abstract': False,
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='Prompt',
            fields=[
                ('id', tenants.columns.Id(primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('name', tenants.columns.Text()),
                ('version', models.PositiveIntegerField(null=True)),
                ('last_number', models.PositiveIntegerField(default=0)),
                ('deleted_at', models.DateTimeField(null=True)),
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
                ('status', tenants.columns.Id(default='draft')),
                ('content', tenants.columns.Document()),
                ('base', models.PositiveIntegerField(null=True)),
                ('created_by', tenants.columns.Id()),
                ('proposal_id', tenants.columns.Id(null=True)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('updated_at', models.DateTimeField(auto_now=True)),
                ('published_at', models.DateTimeField(null=True)),
            ],
            options={
                'abstract': False,
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='Response',
            fields=[
                ('id', tenants.columns.Id(primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('origin', tenants.columns.Id()),
                ('key_id', tenants.columns.Id(null=True)),
                ('subject_id', tenants.columns.Text(null=True)),
                ('run_id', tenants.columns.Id(null=True)),
                ('hidden', models.BooleanField(default=False)),
                ('position', models.PositiveIntegerField()),
                ('agent_version', models.PositiveIntegerField(null=True)),
                ('trace_id', tenants.columns.Id(null=True)),
                ('status', tenants.columns.Id(default='completed')),
                ('reason', tenants.columns.Text(null=True)),
                ('input', tenants.columns.Text()),
                ('output_text', tenants.columns.Text()),
                ('tool_calls', tenants.columns.Document(null=True)),
                ('feedback_comment', tenants.columns.Text(null=True)),
                ('outcome', tenants.columns.Id()),
                ('rating', tenants.columns.Id(null=True)),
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
            name='Skill',
            fields=[
                ('id', tenants.columns.Id(primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('name', tenants.columns.Text()),
                ('version', models.PositiveIntegerField(null=True)),
                ('last_number', models.PositiveIntegerField(default=0)),
                ('deleted_at', models.DateTimeField(null=True)),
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
                ('status', tenants.columns.Id(default='draft')),
                ('content', tenants.columns.Document()),
                ('base', models.PositiveIntegerField(null=True)),
                ('created_by', tenants.columns.Id()),
                ('proposal_id', tenants.columns.Id(null=True)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('updated_at', models.DateTimeField(auto_now=True)),
                ('published_at', models.DateTimeField(null=True)),
            ],
            options={
                'abstract': False,
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='Thread',
            fields=[
                ('id', tenants.columns.Id(primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('origin', tenants.columns.Id()),
                ('key_id', tenants.columns.Id(null=True)),
                ('subject_id', tenants.columns.Text(null=True)),
                ('run_id', tenants.columns.Id(null=True)),
                ('hidden', models.BooleanField(default=False)),
                ('external_id', tenants.columns.Text(null=True)),
                ('metadata', tenants.columns.Document(default=dict)),
                ('turn_count', models.PositiveIntegerField(default=0)),
                ('preview', tenants.columns.Text(default='')),
                ('tools', tenants.columns.Texts(base_field=tenants.columns.Text(), default=list, size=None)),
                ('outcome', tenants.columns.Id(default='ok')),
                ('updated_at', models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                'abstract': False,
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='Tool',
            fields=[
                ('id', tenants.columns.Id(primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('name', tenants.columns.Text()),
                ('description', tenants.columns.Text()),
                ('parameters', tenants.columns.Document()),
                ('http', tenants.columns.Document(null=True)),
                ('sealed_headers', tenants.columns.Text(null=True)),
                ('variables', tenants.columns.Document(default=dict)),
                ('remote_name', tenants.columns.Text(null=True)),
            ],
            options={
                'abstract': False,
                'default_permissions': (),
            },
        ),
    ]
