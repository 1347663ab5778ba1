(** Steps 3 and 5 of Proposition 1: the monomials of Lemma 9, and the sums of Lemma 10's products.

    Both are narrow: as their accuracy eta falls, their depth grows like log (1/eta), and their
    width and their weights do not grow at all. *)

From Coq Require Import Reals List Lra Lia Psatz.
From Lemmaformer Require Import Model Sums RealFacts Blocks Stacking Joining Taylor Monomials.
From Lemmaformer Require Import Sawtooth Tournament.
Import ListNotations.
Open Scope R_scope.

Definition slim (a b w : nat) (c eta : R) (B : block) : Prop :=
  maps a b B /\ (width B <= w)%nat /\ INR (depth B) <= c * (1 + ln (1 / eta)) /\ block_le B c.

(** Narrow blocks from R^a to R^b exist, whose output o at x is a y with [Spec eta o x y]. *)
Definition narrow (a b : nat) (Spec : R -> nat -> vec -> R -> Prop) : Prop :=
  exists w c, 1 <= c /\ forall eta, 0 < eta <= 1 ->
  exists B, slim a b w c eta B /\ forall o x, (o < b)%nat -> Spec eta o x (eval B x o).

Lemma log_accuracy eta : 0 < eta <= 1 -> 0 <= ln (1 / eta).
Proof. intros H. apply ln_nonneg. assert (1 / eta * eta = 1) by (field; lra). nra. Qed.

(** * Putting narrow blocks together *)

Lemma narrow_weaken a b (Spec Spec' : R -> nat -> vec -> R -> Prop) : narrow a b Spec ->
  (forall eta o x y, 0 < eta <= 1 -> Spec eta o x y -> Spec' eta o x y) -> narrow a b Spec'.
Proof.
  intros (w & c & Hc & Blocks) Implies. exists w, c. split; [easy|]. intros eta Heta.
  destruct (Blocks eta Heta) as (B & Slim & Meets). eauto 6.
Qed.

(** Lemma 3, for two blocks of any depths that read the same input. *)
Definition together (B B' : block) : block :=
  let L := Nat.max (depth B) (depth B') in fork (deepen L B) (deepen L B').

Section Together.
  Variables (a b b' : nat) (B B' : block).
  Hypotheses (HB : maps a b B) (HB' : maps a b' B').
  Let L := Nat.max (depth B) (depth B').
  Let level : depth (deepen L B) = depth (deepen L B').
  Proof. rewrite !depth_deepen. unfold L. clear. lia. Qed.

  Lemma eval_together x :
    same_below (b + b') (eval (together B B') x) (append b (eval B x) (eval B' x)).
  Proof.
    intros i Hi. unfold together. fold L. rewrite (eval_fork a b b') by auto using deepen_maps.
    unfold append.
    index_cases; [apply (eval_deepen L a b) | apply (eval_deepen L a b')]; trivial; lia.
  Qed.

  Lemma slim_together w w' c c' eta : 1 <= c -> 1 <= c' -> 0 < eta <= 1 ->
    slim a b w c eta B -> slim a b' w' c' eta B' ->
    slim a (b + b') (w + 2 * b + (w' + 2 * b')) (c + c') eta (together B B').
  Proof.
    intros Hc Hc' Log%log_accuracy (_ & Wide & Deep & Light) (_ & Wide' & Deep' & Light').
    unfold together. fold L. split; [auto using fork_maps, deepen_maps|]. repeat split.
    - rewrite width_fork by easy.
      pose proof (width_deepen L a b B HB). pose proof (width_deepen L a b' B' HB'). lia.
    - rewrite depth_fork, depth_deepen by easy.
      apply Rle_trans with (INR (depth B + depth B')); [apply le_INR; unfold L; lia|].
      rewrite plus_INR. lra.
    - apply (fork_le a b b'); auto using deepen_maps.
      all: apply deepen_le; [lra|]; eapply block_le_weaken; [eassumption | lra].
  Qed.
End Together.

Lemma narrow_outputs a b Spec :
  (forall o, (o < b)%nat -> narrow a 1 (fun eta _ => Spec eta o)) -> narrow a b Spec.
Proof.
  induction b as [|b IH]; intros Each.
  - exists O, 1. split; [lra|]. intros eta Log%log_accuracy.
    exists (linear (select a 0 (fun k => k))). repeat split; try easy. simpl. lra.
  - destruct IH as (w & c & Hc & Earlier); [auto|].
    destruct (Each b) as (w' & c' & Hc' & Last); [auto|].
    exists (w + 2 * b + (w' + 2 * 1))%nat, (c + c'). split; [lra|]. intros eta Heta.
    destruct (Earlier eta Heta) as (B & Slim & Meets), (Last eta Heta) as (B' & Slim' & Meets').
    pose proof (proj1 Slim). pose proof (proj1 Slim').
    exists (together B B'). rewrite <- Nat.add_1_r. split; [now apply slim_together|].
    intros o x Ho. rewrite (eval_together a b 1) by easy. unfold append. index_cases; [auto|].
    replace o with b by lia. apply Meets'. lia.
Qed.

(** The sum of the outputs. *)
Lemma narrow_total a b Spec : narrow a b Spec ->
  narrow a 1 (fun eta _ x y =>
    exists z, y = Sum b z /\ forall o, (o < b)%nat -> Spec eta o x (z o)).
Proof.
  intros (w & c & Hc & Blocks). pose proof (pos_INR b). exists w, ((INR b + 1) * (c * 1)).
  split; [nra|]. intros eta Heta.
  destruct (Blocks eta Heta) as (B & (HB & Wide & Deep & Light) & Meets).
  set (add := linear (Affine b 1 (fun _ _ => 1) zeros)). assert (Hadd : maps b 1 add) by easy.
  exists (compose B add). split; [split; [eauto using compose_maps | repeat split]|].
  - rewrite width_compose. apply Nat.max_lub; [easy | apply Nat.le_0_l].
  - rewrite depth_compose, Nat.add_sub. pose proof (pos_INR (depth B)). nra.
  - apply (compose_le_product a b 1); trivial; [lra|]. apply block_le_linear.
    split; intros i; simpl; intros; unfold zeros; apply Rabs_le; lra.
  - intros o x _. exists (eval B x). split; [|auto]. rewrite eval_compose.
    change (Sum b (fun l => 1 * eval B x l) + 0 = Sum b (eval B x)). rewrite Sum_scale. ring.
Qed.

(** * Monomials *)

Lemma Rlog_4_le A eta : 0 < A -> 0 < eta <= 1 ->
  Rlog 4 (A / eta) <= (Rabs (ln A) + 1) * (1 + ln (1 / eta)).
Proof.
  intros HA Heta. pose proof (log_accuracy eta Heta). pose proof ln_lt_2. pose proof ln_4.
  pose proof (inverse_in_unit (ln 4) ltac:(lra)). pose proof (Rle_abs (ln A)).
  pose proof (Rabs_pos (ln A)). unfold Rlog. replace (A / eta) with (A * (1 / eta)) by (field; lra).
  rewrite ln_mult by (try apply Rdiv_lt_0_compat; lra).
  apply Rle_trans with (Rabs (ln A) + ln (1 / eta)); nra.
Qed.

Lemma listed_product_word x w : listed_product x w = word_value w x.
Proof. induction w; simpl; congruence. Qed.

Definition near_monomial (D : nat) (w : list nat) (eta : R) (x : vec) (y : R) : Prop :=
  in_unit_cube D x -> Rabs (y - word_value w x) <= eta.

Lemma narrow_monomial D w :
  (forall i, In i w -> (i < D)%nat) -> narrow D 1 (fun eta _ => near_monomial D w eta).
Proof.
  intros Letters. destruct (le_lt_dec (length w) 1) as [Low|High].
  - destruct (low_degree D w Letters O Low) as (Exact & Maps & Deep & Light).
    exists (width (monomial_block D w 0)), 4. split; [lra|]. intros eta Heta.
    pose proof (log_accuracy eta Heta). exists (monomial_block D w 0). split.
    + split; [easy|]. rewrite Deep. repeat split; trivial. simpl. lra.
    + intros o x ->%Nat.lt_1_r _. rewrite Exact, listed_product_word. apply Rabs_le. lra.
  - set (k := Nat.log2_up (length w)). set (A := (3 ^ k - 1) / 2). pose proof (pos_INR k).
    assert (HA : 0 < A)
      by (pose proof (Rlt_pow_R1 3 k ltac:(lra) (Nat.log2_up_pos _ High)); unfold A; lra).
    pose proof (Rabs_pos (ln A)). exists (21 * 2 ^ (k - 1))%nat, (4 + INR k * (Rabs (ln A) + 3)).
    split; [nra|]. intros eta Heta.
    destruct (high_degree D w Letters eta High Heta)
      as (m & Close & Maps & (Wide & Deep & _) & Light).
    fold k in Deep.
    replace ((3 ^ k - 1) / (2 * eta)) with (A / eta) in Deep by (unfold A; field; lra).
    exists (monomial_block D w m). split; [split; [easy | repeat split; trivial]|].
    + pose proof (log_accuracy eta Heta). pose proof (Rlog_4_le A eta HA Heta). nra.
    + apply (block_le_weaken _ _ _ Light). nra.
    + intros o x ->%Nat.lt_1_r Hx. rewrite <- listed_product_word. now apply Close.
Qed.

(** The word number i. A monomial is listed once for each order of its factors. *)
Definition word (D s i : nat) : list nat := nth i (words D s) [].
Definition terms (D s : nat) : nat := length (words D s).

Lemma word_letters D s i : (i < terms D s)%nat -> forall k, In k (word D s i) -> (k < D)%nat.
Proof. intros Hi. apply Forall_forall, (words_spec D s), nth_In, Hi. Qed.

Theorem narrow_monomials D s : narrow D (terms D s) (fun eta i => near_monomial D (word D s i) eta).
Proof. apply narrow_outputs. intros i Hi. now apply narrow_monomial, word_letters. Qed.

(** * Products *)

(** y is near the sum of the k products u i v i if their factors are at most B in size, and
    otherwise grows only linearly with them. *)
Definition near_products (B : R) (k : nat) (u v : vec) (eta y : R) : Prop :=
  (vec_le k u B -> vec_le k v B -> Rabs (y - Sum k (fun i => u i * v i)) <= INR k * eta) /\
  forall reach, vec_le k u reach -> vec_le k v reach -> Rabs y <= INR k * (3 / 2 * B * reach).

Lemma narrow_product a i j B : (i < a)%nat -> (j < a)%nat -> 1 <= B ->
  narrow a 1 (fun eta _ x y =>
    (Rabs (x i) <= B -> Rabs (x j) <= B -> Rabs (y - x i * x j) <= eta) /\
    forall reach, Rabs (x i) <= reach -> Rabs (x j) <= reach -> Rabs y <= 3 / 2 * B * reach).
Proof.
  intros Hi Hj HB. assert (1 <= B ^ 2) by nra. pose proof (Rabs_pos (ln (B ^ 2))).
  exists 6%nat, (3 * B ^ 2 + Rabs (ln (B ^ 2))). split; [lra|]. intros eta Heta.
  destruct (least_folds_exist B eta (proj1 Heta)) as [m Folds].
  destruct (folded_product_size m B) as (Maps & Deep & Wide).
  set (pick := select a 2 (fun t => if t then i else j)).
  exists (prepend pick (folded_product m B)).
  split; [split; [now apply (prepend_maps pick) | repeat split]|].
  - now rewrite width_prepend.
  - rewrite depth_prepend, Deep, !S_INR. pose proof (log_accuracy eta Heta).
    pose proof (Rlog_4_le (B ^ 2) eta ltac:(lra) Heta). apply least_folds_le in Folds; [|easy].
    unfold Rmax in Folds. destruct Rle_dec; nra.
  - apply block_le_weaken with ((INR 2 + 1) * (1 * B ^ 2)); [|change (INR 2) with 2; lra].
    apply (compose_le_product a 2 1 (linear pick)); auto using folded_product_le, Rle_refl; [easy|].
    apply block_le_linear, select_le. lra.
  - intros o x ->%Nat.lt_1_r. rewrite eval_prepend.
    assert (x i = run_affine pick x O /\ x j = run_affine pick x 1%nat) as [-> ->]
      by (unfold pick; now rewrite !run_select).
    split; intros; [|apply folded_product_magnitude; trivial; lra].
    eapply Rle_trans; [apply folded_product_error; trivial; lra | apply Folds].
Qed.

(** The inputs are k monomials, and then k coefficients for each of the d outputs. *)
Theorem narrow_combination k d B : 1 <= B ->
  narrow (k + d * k) d (fun eta p x => near_products B k (skip (k + p * k) x) x eta).
Proof.
  intros HB. apply narrow_outputs. intros p Hp. eapply narrow_weaken.
  - apply (narrow_total _ k), narrow_outputs. intros i Hi.
    apply (narrow_product _ (k + p * k + i) i B); trivial; nia.
  - intros eta _ x y _ (z & -> & Each). split.
    + intros Hu Hv. rewrite <- Sum_minus. apply Sum_abs_le. intros i Hi. apply Each; auto.
      now apply Hu.
    + intros reach Hu Hv. apply Sum_abs_le. intros i Hi. apply Each; auto. now apply Hu.
Qed.
