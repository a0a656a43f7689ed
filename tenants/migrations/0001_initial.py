import django.db.models.deletion
import django.utils.timezone
import tenants.columns
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('auth', '0012_alter_user_first_name_max_length'),
    ]

    operations = [
        migrations.CreateModel(
            name='Operator',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('password', models.CharField(max_length=128, verbose_name='password')),
                ('last_login', models.DateTimeField(blank=True, null=True, verbose_name='last login')),
                ('is_superuser', models.BooleanField(default=False, help_text='Designates that this user has all permissions without explicitly assigning them.', verbose_name='superuser status')),
                ('email', models.EmailField(max_length=254, unique=True)),
                ('name', tenants.columns.Text(default='')),
                ('is_active', models.BooleanField(default=True)),
                ('is_founder', models.BooleanField(default=False)),
                ('is_guest', models.BooleanField(default=False)),
                ('groups', models.ManyToManyField(blank=True, help_text='The groups this user belongs to. A user will get all permissions granted to each of their groups.', related_name='user_set', related_query_name='user', to='auth.group', verbose_name='groups')),
                ('user_permissions', models.ManyToManyField(blank=True, help_text='Specific permissions for this user.', related_name='user_set', related_query_name='user', to='auth.permission', verbose_name='user permissions')),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='CacheEntry',
            fields=[
                ('cache_key', models.CharField(max_length=255, primary_key=True, serialize=False)),
                ('value', models.TextField()),
                ('expires', models.DateTimeField(db_index=True)),
            ],
            options={
                'db_table': 'cache',
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='Replay',
            fields=[
                ('id', tenants.columns.Id(db_collation='C', primary_key=True, serialize=False)),
                ('request_hash', tenants.columns.Id(db_collation='C')),
                ('organisation_id', tenants.columns.Id(db_collation='C')),
                ('subject_id', tenants.columns.Text(null=True)),
                ('answer', tenants.columns.Document()),
                ('created_at', models.DateTimeField(auto_now_add=True, db_index=True)),
            ],
            options={
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='Reservation',
            fields=[
                ('id', tenants.columns.Id(db_collation='C', primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('scope_ids', tenants.columns.Texts(base_field=tenants.columns.Text(), default=list, size=None)),
                ('amount_eur', tenants.columns.Euros(decimal_places=12, max_digits=24)),
                ('expires_at', models.DateTimeField()),
            ],
            options={
                'abstract': False,
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='Organisation',
            fields=[
                ('id', tenants.columns.Id(db_collation='C', primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('name', tenants.columns.Text()),
                ('capabilities', tenants.columns.Texts(base_field=tenants.columns.Text(), default=list, size=None)),
                ('policy', tenants.columns.Document(default=dict)),
                ('monthly_cost_cap_eur', tenants.columns.Euros(decimal_places=12, max_digits=24, null=True)),
                ('tracing_enabled', models.BooleanField(default=True)),
                ('retention_days', models.PositiveIntegerField(null=True)),
                ('analysis_model', tenants.columns.Text(null=True)),
                ('assist_model', tenants.columns.Text(null=True)),
                ('subject_rules', tenants.columns.Document(default=list)),
                ('key_management_reserved', models.BooleanField(default=False)),
                ('parent', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='children', to='tenants.organisation')),
            ],
            options={
                'default_permissions': ('view', 'review', 'edit', 'administer'),
            },
        ),
        migrations.CreateModel(
            name='Event',
            fields=[
                ('id', tenants.columns.Id(db_collation='C', primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('position', models.BigIntegerField()),
                ('type', tenants.columns.Id(db_collation='C')),
                ('target_id', tenants.columns.Id(db_collation='C')),
                ('data', tenants.columns.Document()),
                ('organisation', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='tenants.organisation')),
            ],
            options={
                'abstract': False,
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='AuditEntry',
            fields=[
                ('id', tenants.columns.Id(db_collation='C', primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('actor', tenants.columns.Id(db_collation='C')),
                ('action', tenants.columns.Id(db_collation='C')),
                ('target_id', tenants.columns.Id(db_collation='C')),
                ('details', tenants.columns.Document(default=dict)),
                ('organisation', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='tenants.organisation')),
            ],
            options={
                'abstract': False,
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='Spend',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('scope_id', tenants.columns.Id(db_collation='C')),
                ('day', models.DateField()),
                ('cost_eur', tenants.columns.Euros(decimal_places=12, max_digits=24)),
                ('held_eur', tenants.columns.Euros(decimal_places=12, max_digits=24)),
                ('calls', models.BigIntegerField()),
                ('unpriced_calls', models.BigIntegerField()),
            ],
            options={
                'default_permissions': (),
                'constraints': [models.UniqueConstraint(fields=('scope_id', 'day'), name='spend_per_day')],
            },
        ),
        migrations.CreateModel(
            name='UsageLine',
            fields=[
                ('id', tenants.columns.Id(db_collation='C', primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('kind', tenants.columns.Id(db_collation='C', default='model_tokens')),
                ('key_id', tenants.columns.Id(db_collation='C', null=True)),
                ('job_id', tenants.columns.Id(db_collation='C', null=True)),
                ('model', tenants.columns.Text(null=True)),
                ('input_tokens', models.BigIntegerField(null=True)),
                ('cached_input_tokens', models.BigIntegerField(null=True)),
                ('output_tokens', models.BigIntegerField(null=True)),
                ('cost_eur', tenants.columns.Euros(decimal_places=12, max_digits=24, null=True)),
                ('organisation', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='tenants.organisation')),
            ],
            options={
                'abstract': False,
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='Webhook',
            fields=[
                ('id', tenants.columns.Id(db_collation='C', primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('url', tenants.columns.Text()),
                ('events', tenants.columns.Texts(base_field=tenants.columns.Text(), default=list, size=None)),
                ('key_id', tenants.columns.Id(db_collation='C', null=True)),
                ('sealed_secret', tenants.columns.Text()),
                ('sealed_old_secret', tenants.columns.Text(null=True)),
                ('old_secret_until', models.DateTimeField(null=True)),
                ('disabled', models.BooleanField(default=False)),
                ('failing_since', models.DateTimeField(null=True)),
                ('last_error', tenants.columns.Text(null=True)),
                ('organisation', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='tenants.organisation')),
            ],
            options={
                'abstract': False,
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='Delivery',
            fields=[
                ('id', tenants.columns.Id(db_collation='C', primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('lease_holder', tenants.columns.Id(db_collation='C', null=True)),
                ('lease_until', models.DateTimeField(null=True)),
                ('type', tenants.columns.Id(db_collation='C')),
                ('status', tenants.columns.Id(db_collation='C', default='pending')),
                ('attempts', models.PositiveIntegerField(default=0)),
                ('next_attempt_at', models.DateTimeField(default=django.utils.timezone.now, null=True)),
                ('last_attempt_at', models.DateTimeField(null=True)),
                ('response_status', models.PositiveSmallIntegerField(null=True)),
                ('error', tenants.columns.Text(null=True)),
                ('event', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='tenants.event')),
                ('organisation', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='tenants.organisation')),
                ('webhook', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='deliveries', to='tenants.webhook')),
            ],
            options={
                'abstract': False,
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='AccessLink',
            fields=[
                ('operator', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='+', serialize=False, to=settings.AUTH_USER_MODEL)),
                ('secret_hash', tenants.columns.Id(db_collation='C', unique=True)),
                ('expires_at', models.DateTimeField()),
                ('issuer', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='Key',
            fields=[
                ('id', tenants.columns.Id(db_collation='C', primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('name', tenants.columns.Text()),
                ('secret_hash', tenants.columns.Id(db_collation='C', unique=True)),
                ('capabilities', tenants.columns.Texts(base_field=tenants.columns.Text(), default=list, size=None)),
                ('policy', tenants.columns.Document(default=dict)),
                ('monthly_cost_cap_eur', tenants.columns.Euros(decimal_places=12, max_digits=24, null=True)),
                ('expires_at', models.DateTimeField(null=True)),
                ('disabled', models.BooleanField(default=False)),
                ('created_by', tenants.columns.Text()),
                ('organisation', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='tenants.organisation')),
            ],
            options={
                'abstract': False,
                'default_permissions': (),
                'indexes': [models.Index(fields=['organisation', '-id'], name='key_newest')],
            },
        ),
        migrations.CreateModel(
            name='Invitation',
            fields=[
                ('id', tenants.columns.Id(db_collation='C', primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('email', models.EmailField(max_length=254)),
                ('role', models.PositiveSmallIntegerField()),
                ('secret_hash', tenants.columns.Id(db_collation='C', unique=True)),
                ('expires_at', models.DateTimeField()),
                ('issuer', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('organisation', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='tenants.organisation')),
            ],
            options={
                'abstract': False,
                'default_permissions': (),
                'indexes': [models.Index(fields=['organisation', '-id'], name='invitation_newest')],
            },
        ),
        migrations.AddConstraint(
            model_name='event',
            constraint=models.UniqueConstraint(fields=('organisation', 'position'), name='event_position'),
        ),
        migrations.AddIndex(
            model_name='auditentry',
            index=models.Index(fields=['organisation', '-id'], name='audit_newest'),
        ),
        migrations.AddIndex(
            model_name='auditentry',
            index=models.Index(fields=['target_id'], name='audit_of_target'),
        ),
        migrations.AddIndex(
            model_name='auditentry',
            index=models.Index(fields=['actor', '-id'], name='audit_of_actor'),
        ),
        migrations.AddIndex(
            model_name='auditentry',
            index=models.Index(condition=models.Q(('action', 'responses.created'), _negated=True), fields=['organisation', '-id'], name='audit_without_turns'),
        ),
        migrations.AddIndex(
            model_name='usageline',
            index=models.Index(fields=['organisation', '-id'], name='usage_newest'),
        ),
        migrations.AddIndex(
            model_name='usageline',
            index=models.Index(fields=['key_id', '-id'], name='usage_of_key'),
        ),
        migrations.AddIndex(
            model_name='usageline',
            index=models.Index(fields=['job_id'], name='usage_of_job'),
        ),
        migrations.AddIndex(
            model_name='usageline',
            index=models.Index(condition=models.Q(('kind', 'model_tokens'), _negated=True), fields=['organisation', '-id'], name='usage_not_tokens'),
        ),
        migrations.AddIndex(
            model_name='webhook',
            index=models.Index(fields=['organisation', '-id'], name='webhook_newest'),
        ),
        migrations.AddIndex(
            model_name='delivery',
            index=models.Index(fields=['webhook', '-id'], name='delivery_newest'),
        ),
        migrations.AddIndex(
            model_name='delivery',
            index=models.Index(condition=models.Q(('status', 'pending')), fields=['next_attempt_at'], name='delivery_due'),
        ),
    ]
