(** Weights of -1, 0 and 1 are enough: [ternary_approximation] of statements/Minimax.v.

    With a base r, the grid has r^2 points an axis. The last block has a constant depth and the
    width O(r^D), so it has O(r^(2D)) weights: a constant number for each point of the grid.
    Thin.v has the calculus of such blocks, Storage.v the tables, and Votes.v the error. *)

From Coq Require Import Reals List Lra Lia Psatz.
From Lemmaformer Require Import Model Theorems Minimax Sums RealFacts Orders Blocks Taylor.
From Lemmaformer Require Import Resolution TernaryLayers Thin ThinGadgets.
From Lemmaformer Require Import Differences Nearness Votes Gathering.
Import ListNotations.
Open Scope R_scope.

Section OnAGrid.
  Variables (d n s : nat) (lambda M : R).
  Hypotheses (Hd : (1 <= d)%nat) (Hn : (1 <= n)%nat) (Hlambda : 0 < lambda) (HM : 0 <= M).
  Let D := (d * n)%nat.
  Let HD : (1 <= D)%nat. Proof. unfold D. nia. Qed.

  (** An instance is a base, and a target with its Taylor coefficients. *)
  Record task := Task {
    task_base : nat; task_base_range : (2 <= task_base)%nat;
    task_target : mat -> mat; task_coefficients : nat -> nat -> mat -> list nat -> R;
    task_expansion : forall p q, (p < d)%nat -> (q < n)%nat ->
      expansion d n lambda M s (fun X => task_target X p q) (task_coefficients p q) }.

  Record query := Query {
    query_input : mat; query_token : nat;
    query_in_cube : in_cube d n query_input; query_token_range : (query_token < n)%nat }.

  Lemma span_large r : (2 <= r)%nat -> (r <= n * r ^ D /\ d <= n * r ^ D)%nat.
  Proof.
    intros Hr. pose proof (Nat.pow_le_mono_r r 1 D ltac:(lia) HD) as First.
    pose proof (Nat.pow_gt_lin_r r D Hr). assert (d <= D)%nat by (unfold D; nia).
    rewrite Nat.pow_1_r in First. nia.
  Qed.

  Let E : setting :=
    Setting task query (token_rows d n)
      (fun x => gathered_token d n (query_input x) (query_token x))
      task_base (fun i => n * task_base i ^ D)%nat
      (fun i => conj (task_base_range i) (proj1 (span_large _ (task_base_range i)))).

  Lemma near_entry p : (p < d)%nat ->
    @near E (fun _ _ => True) (INR s + lambda)
      (fun i x => task_target i (query_input x) p (query_token x)).
  Proof.
    intros Hp. apply (@near_target E d n s lambda M Hn HD Hlambda HM (fun _ => eq_refl)
      query_input query_token query_in_cube query_token_range)
      with (g := fun i q X => task_target i X p q) (c := fun i => task_coefficients i p).
    - intros k Hk. eapply thin_ext.
      + apply (thin_times (fun _ => n)), (thin_reading k); [apply moderate_const|].
        unfold E, arity, token_rows. lia.
      + intros i x l _. cbn [E reading]. rewrite gathered_mean by (easy || apply query_in_cube).
        field. apply not_0_INR. lia.
    - eapply thin_ext.
      + apply (@thin_Sum E n (fun j _ x _ => reading x (D + (D + j))%nat)). intros j Hj.
        apply thin_reading. unfold E, arity, token_rows. fold D. lia.
      + intros i x l _. symmetry. exact (gathered_marks d n _ _ (query_token_range x)).
    - intros i q. now apply task_expansion.
  Qed.

  Lemma task_exists r f : (2 <= r)%nat -> holder_ball d n s lambda M f ->
    exists i, task_base i = r /\ task_target i = f.
  Proof.
    intros Hr Hf. destruct (finite_choice (fun _ _ _ => 0) d (fun p c =>
      forall q, (q < n)%nat -> expansion d n lambda M s (fun X => f X p q) (c q))) as [c Hc].
    { intros p Hp. apply (finite_choice (fun _ _ => 0) n (fun q => expansion _ _ _ _ _ _)).
      intros q Hq. apply expansion_exists; auto. }
    now exists (Task r Hr f c (fun p q Hp => Hc p Hp q)).
  Qed.

  (** All d outputs, as one thin function. *)
  Lemma thin_output : exists G C, @thin E G /\ forall i x p, (p < d)%nat ->
    Rabs (G i x p - task_target i (query_input x) p (query_token x))
    <= C * power (mesh (task_base i)) (INR s + lambda).
  Proof.
    destruct (finite_choice (fun _ _ => 0, 0) d (fun p (e : (task -> query -> R) * R) =>
      @thin E (fun i x _ => fst e i x) /\ 0 <= snd e /\
      forall i x, Rabs (fst e i x - task_target i (query_input x) p (query_token x))
                  <= snd e * power (mesh (task_base i)) (INR s + lambda))) as [e He].
    { intros p (g & C & Thin & HC & Near)%near_entry. exists (g, C). repeat split; trivial.
      intros. now apply Near. }
    exists (fun i x k => Sum d (fun p => eye k p * fst (e p) i x)), (Sum d (fun p => snd (e p))).
    split; [apply (@thin_entries E d (fun p => fst (e p))), He|]. intros i x p Hp.
    rewrite Sum_eye by easy. eapply Rle_trans; [now apply He|].
    apply Rmult_le_compat_r; [apply power_nonneg|].
    apply (term_le_Sum d p (fun p => snd (e p)) Hp), He.
  Qed.
End OnAGrid.

(** The theorem in terms of the base r. *)
Theorem ternary_on_a_grid :
  forall (d n s : nat) (lambda M : R), (1 <= d)%nat -> (1 <= n)%nat -> 0 < lambda -> 0 <= M ->
  exists c : nat, forall r f, (2 <= r)%nat -> holder_ball d n s lambda M f ->
  exists (T : transformer) (q : nat),
    ternary d n (INR c) (INR c * INR r ^ (2 * (d * n))) T /\ (1 <= q <= r ^ c)%nat /\
    forall X, in_cube d n X -> forall i j, (i < d)%nat -> (j < n)%nat ->
      Rabs (run T X i j / INR q - f X i j)
        <= INR c * power (/ (INR r * INR r - 1)) (INR s + lambda).
Proof.
  intros d n s lambda M Hd Hn Hlambda HM.
  destruct (thin_output d n s lambda M Hd Hn Hlambda HM) as (G & C & Thin & Close).
  destruct (thin_block G Thin) as [c Blocks], (nat_above C) as [C' HC].
  exists (2 + c + C' + fixed_count d n + c * (n * n))%nat. intros r f Hr Hf.
  destruct (task_exists d n s lambda M Hd Hn Hlambda r f Hr Hf) as (i & <- & <-).
  pose proof (Nat.pow_gt_lin_r _ (d * n) Hr) as Large.
  destruct (Blocks i d) as (B & q & Maps & Trits & Deep & Many & Range & Computes);
    [cbn [span]; clear - Large Hn; nia|].
  cbn [span base arity] in *. exists (around d n B), q. split; [|split].
  - apply around_ternary; trivial; [apply le_INR; lia|].
    rewrite <- pow_INR, <- mult_INR, (Nat.mul_comm 2), Nat.pow_mul_r, Nat.pow_2_r. apply le_INR.
    revert Many Large. generalize (task_base _ _ _ _ _ i ^ (d * n))%nat (fixed_count d n).
    clear. intros w F Many Large.
    assert (F * 1 <= F * (w * w))%nat by (apply Nat.mul_le_mono_l; nia). lia.
  - split; [apply Range|]. apply (Nat.le_trans _ _ _ (proj2 Range)), Nat.pow_le_mono_r; lia.
  - intros X HX p j Hp Hj. set (x := Query d n X j HX Hj).
    specialize (Computes x p Hp). cbn [reading x query_input query_token] in Computes.
    rewrite run_around, Computes. apply (Rle_trans _ _ _ (Close i x p Hp)).
    unfold mesh, parts. rewrite minus_INR, mult_INR by (clear - Hr; nia).
    apply Rmult_le_compat_r; [apply power_nonneg|].
    apply Rle_trans with (INR C'); [lra | apply le_INR; lia].
Qed.

(** * The base that an error calls for *)

Lemma ternary_weaken d n L S L' S' T :
  ternary d n L S T -> L <= L' -> S <= S' -> ternary d n L' S' T.
Proof.
  intros (Formed & Head & Deep & Many & Trits) HL HS. repeat (split; [easy || lra|]). easy.
Qed.

Lemma mesh_power_le r gamma : 2 <= r -> 0 <= gamma ->
  power (/ (r * r - 1)) gamma <= power 2 gamma * power (/ r) (2 * gamma).
Proof.
  intros Hr Hgamma. pose proof (inverse_in_unit r ltac:(lra)).
  rewrite <- power_power, <- power_mult by (lra || apply power_pos; lra).
  apply power_le_base; [easy|]. change 2 with (INR 2) at 2. rewrite power_INR by lra.
  replace (2 * (/ r) ^ 2) with (/ (r * r / 2)) by (field; lra). apply Rinv_le_contravar; nra.
Qed.

Lemma absorbed_in_exponent a e c y : 0 <= a <= c / 2 -> e <= c -> 1 <= y ->
  a * power y e <= Rpower (2 * y) c.
Proof.
  intros Ha He Hy. rewrite <- power_Rpower, power_mult by lra.
  apply Rmult_le_compat; [easy | apply power_nonneg | | now apply power_le_exponent].
  rewrite power_Rpower by lra. pose proof (exp_ineq1_le (c * ln 2)). pose proof ln_lt_2.
  unfold Rpower. nra.
Qed.

Theorem ternary_approximation_proved : ternary_approximation.
Proof.
  intros d n s lambda M Hd Hn [Hlambda _] HM gamma.
  assert (Hgamma : 0 < gamma) by (pose proof (pos_INR s); unfold gamma; lra).
  destruct (ternary_on_a_grid d n s lambda M) as [k Grid]; trivial. fold gamma in Grid.
  (* The error is at most A r^(-2 gamma), so r is of the order eps^(-1 / (2 gamma)). *)
  pose proof (pos_INR k) as Hk. pose proof (power_nonneg 2 gamma).
  set (A := 1 + INR k * power 2 gamma). assert (HA : 1 <= A) by (unfold A; nra).
  set (r (e : {eps | 0 < eps < 1}) := resolution A (2 * gamma) (proj1_sig e)).
  assert (Powers : forall j, big_O (fun e => INR (r e) ^ j)
                     (power_scale (@proj1_sig _ _) (INR j * (1 / (2 * gamma))))).
  { intros j. apply (O_power_pow _ (@proj2_sig _ _)); [intros; apply pos_INR|].
    unfold r. apply (O_resolution _ (@proj2_sig _ _) A (2 * gamma) HA). lra. }
  destruct (Powers (2 * (d * n))%nat) as (c1 & Hc1 & Cells), (Powers k) as (c2 & Hc2 & Divisor).
  replace (INR (2 * (d * n)) * _) with (INR (d * n) / gamma) in Cells
    by (rewrite (mult_INR 2); simpl; field; lra).
  set (exponent := INR k * (1 / (2 * gamma))) in *.
  assert (0 <= exponent) by (apply Rmult_le_pos, Rlt_le, Rdiv_lt_0_compat; lra).
  assert (0 <= INR k * c1) by nra.
  exists (INR k + INR k * c1 + 2 * c2 + exponent). split; [lra|]. intros eps f Heps Hf.
  set (e := exist (fun eps => 0 < eps < 1) eps Heps).
  assert (Hr : (2 <= r e)%nat) by (apply (resolution_ge_2 A (2 * gamma) eps HA ltac:(lra) Heps)).
  destruct (Grid (r e) f Hr Hf) as (T & q & Ternary & [One%INR_ge_1 Range%le_INR] & Close).
  specialize (Cells e). specialize (Divisor e). unfold power_scale in *. cbn [e proj1_sig] in *.
  exists T, q. split; [|split].
  - apply (ternary_weaken _ _ _ _ _ _ _ Ternary); [lra|].
    apply (Rle_trans _ _ _ (Rmult_le_compat_l _ _ _ Hk Cells)). rewrite <- Rmult_assoc.
    apply Rmult_le_compat_r; [apply power_nonneg | lra].
  - split; [easy|]. rewrite pow_INR in Range.
    apply (Rle_trans _ _ _ Range), (Rle_trans _ _ _ Divisor).
    replace (2 / eps) with (2 * (1 / eps)) by lra. pose proof (inverse_above_1 eps Heps).
    apply absorbed_in_exponent; lra.
  - intros X HX i j Hi Hj. apply (Rle_trans _ _ _ (Close X HX i j Hi Hj)).
    eapply Rle_trans; [|apply (resolution_suffices A (2 * gamma) eps); [easy | lra | easy]].
    change (resolution _ _ _) with (r e).
    pose proof (mesh_power_le (INR (r e)) gamma (le_INR 2 _ Hr) ltac:(lra)) as Mesh.
    apply (Rmult_le_compat_l _ _ _ Hk) in Mesh. pose proof (power_nonneg (/ INR (r e)) (2 * gamma)).
    unfold A. lra.
Qed.
