import django.contrib.auth.models
import django.contrib.auth.validators
import django.db.models.deletion
import django.utils.timezone
import tenants.columns
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('auth', '0012_alter_user_first_name_max_length'),
    ]

    operations = [
        migrations.CreateModel(
            name='Replay',
            fields=[
                ('id', tenants.columns.Id(primary_key=True, serialize=False)),
                ('request_hash', tenants.columns.Id()),
                ('organisation_id', tenants.columns.Id()),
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
                ('id', tenants.columns.Id(primary_key=True, serialize=False)),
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
            name='Operator',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('password', models.CharField(max_length=128, verbose_name='password')),
                ('last_login', models.DateTimeField(blank=True, null=True, verbose_name='last login')),
                ('is_superuser', models.BooleanField(default=False, help_text='Designates that this user has all permissions without explicitly assigning them.', verbose_name='superuser status')),
                ('username', models.CharField(error_messages={'unique': 'A user with that username already exists.'}, help_text='Required. 150 characters or fewer. Letters, digits and @/./+/-/_ only.', max_length=150, unique=True, validators=[django.contrib.auth.validators.UnicodeUsernameValidator()], verbose_name='username')),
                ('first_name', models.CharField(blank=True, max_length=150, verbose_name='first name')),
                ('last_name', models.CharField(blank=True, max_length=150, verbose_name='last name')),
                ('email', models.EmailField(blank=True, max_length=254, verbose_name='email address')),
                ('is_staff', models.BooleanField(default=False, help_text='Designates whether the user can log into this admin site.', verbose_name='staff status')),
                ('is_active', models.BooleanField(default=True, help_text='Designates whether this user should be treated as active. Unselect this instead of deleting accounts.', verbose_name='active')),
                ('date_joined', models.DateTimeField(default=django.utils.timezone.now, verbose_name='date joined')),
                ('groups', models.ManyToManyField(blank=True, help_text='The groups this user belongs to. A user will get all permissions granted to each of their groups.', related_name='user_set', related_query_name='user', to='auth.group', verbose_name='groups')),
                ('user_permissions', models.ManyToManyField(blank=True, help_text='Specific permissions for this user.', related_name='user_set', related_query_name='user', to='auth.permission', verbose_name='user permissions')),
            ],
            options={
                'verbose_name': 'user',
                'verbose_name_plural': 'users',
                'abstract': False,
            },
            managers=[
                ('objects', django.contrib.auth.models.UserManager()),
            ],
        ),
        migrations.CreateModel(
            name='Organisation',
            fields=[
                ('id', tenants.columns.Id(primary_key=True, serialize=False)),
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
            name='Spend',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('scope_id', tenants.columns.Id()),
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
            name='Key',
            fields=[
                ('id', tenants.columns.Id(primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('name', tenants.columns.Text()),
                ('secret_hash', tenants.columns.Id(unique=True)),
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
            name='Event',
            fields=[
                ('id', tenants.columns.Id(primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('position', models.BigIntegerField()),
                ('type', tenants.columns.Id()),
                ('data', tenants.columns.Document()),
                ('organisation', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='tenants.organisation')),
            ],
            options={
                'abstract': False,
                'default_permissions': (),
                'constraints': [models.UniqueConstraint(fields=('organisation', 'position'), name='event_position')],
            },
        ),
        migrations.CreateModel(
            name='AuditEntry',
            fields=[
                ('id', tenants.columns.Id(primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('actor', tenants.columns.Id()),
                ('action', tenants.columns.Id()),
                ('target_id', tenants.columns.Id()),
                ('details', tenants.columns.Document(default=dict)),
                ('organisation', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='tenants.organisation')),
            ],
            options={
                'abstract': False,
                'default_permissions': (),
                'indexes': [models.Index(fields=['organisation', '-id'], name='audit_newest'), models.Index(condition=models.Q(('action', 'responses.created'), _negated=True), fields=['organisation', '-id'], name='audit_without_turns')],
            },
        ),
        migrations.CreateModel(
            name='UsageLine',
            fields=[
                ('id', tenants.columns.Id(primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('kind', tenants.columns.Id(default='model_tokens')),
                ('key_id', tenants.columns.Id(null=True)),
                ('job_id', tenants.columns.Id(null=True)),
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
                'indexes': [models.Index(fields=['organisation', '-id'], name='usage_newest'), models.Index(fields=['key_id', '-id'], name='usage_of_key'), models.Index(fields=['job_id'], name='usage_of_job')],
            },
        ),
    ]
