(** One block that reads all of X and the token's position, and gives that token's column of f,
    within eps. Its depth is constant, its weights are O(eps^(-1/gamma)), and it has
    O(eps^(-D/gamma)) of them, zeros included. *)

From Coq Require Import Reals List Lra Lia Psatz.
From Lemmaformer Require Import Model RealFacts Orders Blocks.
From Lemmaformer Require Import Taylor Resolution DenseCount Gadgets Cheap Estimate.
Open Scope R_scope.

Definition finishes (d n : nat) (B : block) (f : mat -> mat) (eps : R) : Prop :=
  maps (S (2 * (d * n))) d B /\
  forall X p q x, in_cube d n X -> (p < d)%nat -> (q < n)%nat ->
    same_below (d * n) x (flat n X) -> x (d * n)%nat = INR q -> Rabs (eval B x p - f X p q) <= eps.

Definition block_costs (D : nat) (gamma c eps : R) (B : block) : Prop :=
  INR (depth B) <= c /\
  INR (width B) <= c * power (1 / eps) (INR D / gamma) /\
  count (block_weights B) <= c * power (1 / eps) (INR D / gamma) /\
  block_le B (c * power (1 / eps) (1 / gamma)).

Section LastBlock.
  Variables (d n s : nat) (lambda M : R).
  Hypotheses (Hd : (1 <= d)%nat) (Hn : (1 <= n)%nat) (Hlambda : 0 < lambda) (HM : 0 <= M).

  Let D := (d * n)%nat.
  Let gamma := INR s + lambda.
  Let HD : (1 <= D)%nat. Proof. unfold D. nia. Qed.
  Let Hgamma : 0 < gamma. Proof. pose proof (pos_INR s). unfold gamma. lra. Qed.

  (** Taylor's remainder and the products' error are both of the order K^(-gamma). *)
  Let products := (M + 1) * INR (length (words D s)) * INR s.
  Let A := 1 + M * power (INR D) gamma + products.
  Let Hproducts : 0 <= products. Proof. repeat apply Rmult_le_pos; auto using pos_INR; lra. Qed.
  Let HA : 1 <= A. Proof. pose proof (power_nonneg (INR D) gamma). unfold A. nra. Qed.
  Let K eps := resolution A gamma eps.
  Let levels := above gamma.

  Lemma budget_met eps : 0 < eps < 1 -> estimate_bound d n s lambda M (K eps) levels <= eps.
  Proof.
    intros Heps. pose proof (resolution_suffices A gamma eps HA Hgamma Heps) as Grid.
    fold (K eps) in Grid. assert (HK : 1 <= INR (K eps)) by apply INR_ge_1, Nat.lt_0_succ.
    assert (Products : product_error (K eps) levels <= power (/ INR (K eps)) gamma).
    { unfold product_error. rewrite pow_inv, power_inverse, <- power_INR by nra.
      apply Rinv_le_contravar; [apply power_pos; lra|].
      apply Rle_trans with (power (INR (K eps) * INR (K eps)) gamma); [apply power_le_base; nra|].
      apply power_le_exponent; [nra | left; apply above_spec; lra]. }
    pose proof (inverse_in_unit _ HK). pose proof (power_nonneg (/ INR (K eps)) gamma).
    apply (Rmult_le_compat_l _ _ _ Hproducts) in Products. unfold estimate_bound.
    fold D gamma products. rewrite power_mult by (exact (lt_0_INR _ HD) || easy).
    unfold A in Grid. lra.
  Qed.

  (** A case is an error, with a table of coefficients for each output row. *)
  Record case := Case {
    error : R; error_range : 0 < error < 1;
    tables : nat -> nat -> list nat -> R;
    tables_bounded : forall p m w, (p < d)%nat -> (m < table_size n D (K error))%nat ->
      Rabs (tables p m w) <= M + 1 }.

  Let steep_exponent : 0 < 1 / gamma. Proof. apply Rdiv_lt_0_compat; lra. Qed.
  Let wide_exponent : 0 < INR D / gamma. Proof. apply Rdiv_lt_0_compat; auto using lt_0_INR. Qed.

  Definition case_costs : costs case :=
    Costs case (fun _ => 1) _ _ (fun _ => Rle_refl 1)
      (power_is_scale error error_range _ (Rlt_le _ _ wide_exponent))
      (power_is_scale error error_range _ (Rlt_le _ _ steep_exponent)).

  Definition estimates (i : case) (x : vec) : vec :=
    fun p => estimate n D s (M + 1) (K (error i)) levels (tables i p) x.

  Lemma cheap_estimates : cheap_map case_costs (S (2 * D)) d estimates.
  Proof.
    assert (Steep : big_O (fun i => INR (S (K (error i)))) (steep case_costs)).
    { apply (O_le _ (fun i => INR (K (error i)) + 1)); [|intros; rewrite S_INR; lra].
      apply O_plus; [now apply (O_resolution error error_range) | apply O_const, steep_scale]. }
    apply cheap_entries. intros p Hp.
    apply (cheap_estimate case_costs n D s _ levels (M + 1) (fun i => K (error i))); try lia;
      trivial.
    - lra.
    - intros i. apply Nat.lt_0_succ.
    - intros i m w. now apply tables_bounded.
    - apply (O_le _ (fun i => INR n * INR (S (K (error i))) ^ D)).
      + apply O_scale; auto using wide_scale, pos_INR. cbn [wide case_costs].
        replace (INR D / gamma) with (INR D * (1 / gamma)) by (field; lra).
        apply (O_power_pow error error_range); auto using pos_INR.
      + intros i. unfold table_size. rewrite mult_INR, pow_INR. lra.
  Qed.

  Lemma case_exists eps f : 0 < eps < 1 -> holder_ball d n s lambda M f ->
    exists i, error i = eps /\ forall p m, (p < d)%nat -> (m < table_size n D (K eps))%nat ->
      taylor_at d n s lambda M (fun X => f X p (m mod n)%nat) (grid_point n (K eps) m)
        (tables i p m).
  Proof.
    intros Heps Hf.
    destruct (finite_choice (fun _ _ => 0) d (fun p table =>
      forall m, (m < table_size n D (K eps))%nat -> taylor_at d n s lambda M
        (fun X => f X p (m mod n)%nat) (grid_point n (K eps) m) (table m))) as [table H].
    { intros p Hp. apply (finite_choice (fun _ => 0) _ (fun m => taylor_at _ _ _ _ _ _ _)).
      intros m _. apply taylor_bound_holds; trivial.
      - apply Hf, Nat.mod_upper_bound; lia.
      - apply grid_point_in_cube, Nat.lt_0_succ. }
    unshelve eexists (Case eps Heps table _); [|auto].
    intros p m w Hp Hm. pose proof (proj1 (H p Hp m Hm) w). lra.
  Qed.

  Theorem last_block_exists : exists c, 0 < c /\
    forall eps f, 0 < eps < 1 -> holder_ball d n s lambda M f ->
    exists B, finishes d n B f eps /\ block_costs D gamma c eps B.
  Proof.
    destruct cheap_estimates as [B bound Maps Computes Bounded Deep Wide Steep].
    (* One constant serves for the depth, the count and the weights. *)
    apply O_eventually in Deep, Wide, Steep; auto using deep_scale, wide_scale, steep_scale.
    apply large_exists, (large_using Deep), (large_using Wide), (large_using Steep), large_take.
    clear Deep Wide Steep. intros c _ Steep Wide Deep eps f Heps Hf.
    (* The Taylor tables of f make it one case of the family. *)
    destruct (case_exists eps f Heps Hf) as (i & <- & Table). exists (B i).
    specialize (Wide i). split; [split; [easy|] | repeat split].
    - intros X p q x HX Hp Hq Hx Hposition. rewrite Computes by easy.
      eapply Rle_trans; [|now apply budget_met].
      apply (estimate_error d n s lambda M _ _ (fun q X => f X p q)); auto.
      + now apply resolution_ge_2.
      + apply Nat.lt_0_succ.
    - rewrite <- Rmult_1_r. apply (Deep i).
    - eapply Rle_trans; [apply le_INR, width_le_dense | exact Wide].
    - eapply Rle_trans; [apply le_INR, length_le_dense, Maps | exact Wide].
    - eapply block_le_weaken; [apply Bounded | apply Steep].
  Qed.
End LastBlock.
